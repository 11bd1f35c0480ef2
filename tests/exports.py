"""The exports, as the programs that read them see them. `scripts/test-exports` runs this."""

import base64
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import duckdb
from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

ROOT = Path(__file__).resolve().parent.parent
INCIDENT = ROOT / "fixtures/incident/sessions"
FANOUT = ROOT / "fixtures/claude-code/logs/fanout/projects"


class Exports(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, ROOT)
        os.chdir(folder.name)
        Path("prices.toml").write_text('models."gpt-5.6-sol" = { input = 4, cache_read = 0.4, output = 20 }')

    def audit(self, *arguments):
        command = [os.environ["SUBWARDEN"], "audit", "--json", *arguments]
        return json.loads(subprocess.run(command, env={"HOME": os.getcwd()}, check=True, capture_output=True).stdout)

    def test_the_documented_query_gives_each_machines_groups(self):
        expected = {}
        for team, logs, prices in [("a", FANOUT, []), ("b", INCIDENT, ["--prices", "prices.toml"])]:
            audit = self.audit(logs, *prices, "--by", "model", "--tag", f"team={team}", f"--ndjson={team}.ndjson")
            for group in audit["groups"]:
                cost = group["estimatedCost"] and round(group["estimatedCost"], 2)
                expected[team, group["model"]] = (group["totalTokens"], group["subagentTotalTokens"] or None, cost)
        query = (ROOT / "docs/exports.md").read_text().split("```sql")[1].split("```")[0]
        self.assertEqual({row[:2]: row[2:] for row in duckdb.sql(query).fetchall()}, expected)
        Path("b.ndjson").unlink()
        self.assertEqual({row[4] for row in duckdb.sql(query).fetchall()}, {None})

    def test_the_traces_decode_and_add_up(self):
        audit = self.audit(INCIDENT, FANOUT, "--prices", "prices.toml", "--tag", "team=é", "--otlp", "traces.json")

        # OTLP differs from Protobuf's own JSON in that its ids are hexadecimal.
        def with_protobuf_ids(fields):
            for name in fields.keys() & {"traceId", "spanId", "parentSpanId"}:
                fields[name] = base64.b64encode(bytes.fromhex(fields[name])).decode()
            return fields

        export = json.loads(Path("traces.json").read_text(), object_hook=with_protobuf_ids)
        spans = json_format.ParseDict(export, ExportTraceServiceRequest()).resource_spans[0].scope_spans[0].spans
        ids = {(span.trace_id, span.span_id) for span in spans}
        self.assertEqual(len(ids), len(audit["threads"]))
        self.assertEqual({(len(trace), len(span)) for trace, span in ids}, {(16, 8)})
        self.assertEqual(sum((span.trace_id, span.parent_span_id) not in ids for span in spans), 2)
        self.assertTrue(all(0 < span.start_time_unix_nano <= span.end_time_unix_nano for span in spans))
        totals = {"gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"}
        tokens = sum(field.value.int_value for span in spans for field in span.attributes if field.key in totals)
        self.assertEqual(tokens, audit["summary"]["totalTokens"])


if __name__ == "__main__":
    unittest.main()
