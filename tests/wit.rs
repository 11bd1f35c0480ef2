//! Component authors read the WIT as their manual.

use std::path::Path;

use wit_parser::{Docs, Resolve, TypeDefKind};

#[test]
fn every_item_is_documented() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../wit");
    let mut resolve = Resolve::new();
    resolve.push_dir(&folder).unwrap();

    let mut items: Vec<(&str, &Docs)> =
        resolve.worlds.iter().map(|(_, world)| (world.name.as_str(), &world.docs)).collect();
    for (_, interface) in &resolve.interfaces {
        items.push((interface.name.as_deref().unwrap(), &interface.docs));
        items.extend(interface.functions.values().map(|function| (function.name.as_str(), &function.docs)));
    }
    for (_, definition) in &resolve.types {
        match &definition.kind {
            TypeDefKind::Record(record) => {
                items.extend(record.fields.iter().map(|field| (field.name.as_str(), &field.docs)))
            }
            TypeDefKind::Variant(variant) => {
                items.extend(variant.cases.iter().map(|case| (case.name.as_str(), &case.docs)))
            }
            TypeDefKind::Enum(choices) => {
                items.extend(choices.cases.iter().map(|case| (case.name.as_str(), &case.docs)))
            }
            // A `use` of a type that is documented where it is defined.
            TypeDefKind::Type(wit_parser::Type::Id(_)) => continue,
            _ => {}
        }
        items.extend(definition.name.as_deref().map(|name| (name, &definition.docs)));
    }
    assert!(items.len() > 300);
    let bare: Vec<_> = items.iter().filter(|(_, docs)| docs.contents.is_none()).map(|(name, _)| *name).collect();
    assert_eq!(bare, [""; 0]);
}
