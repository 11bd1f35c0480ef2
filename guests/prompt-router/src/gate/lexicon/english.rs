//! English words by class. A contraction is split at its apostrophe: `don_t`.
//! The commonest slips in typing "subagent" are listed with it.

use super::List;
use super::Word::*;

#[rustfmt::skip]
pub const WORDS: List = &[
    (Subagent, "subagent subagnet subagnt subaget subagen subgent sub_agent child_agent"),
    (Subagents, "subagents subagnets subagnts subagets subagens subagenst subgents sub_agents \
        child_agents agent_team agent_swarm"),
    (Agent, "agent"),
    (Agents, "agents"),
    (Helper, "parallel in_parallel concurrent separate independent dedicated fresh \
        background child worker helper reviewer explorer scout researcher analyst \
        implementer tester writer planner specialist specialized specialised purpose \
        read_only readonly"),
    (Unrelated, "ip nginx socks vpn ssh gpg user_agent user_agents useragent http https proxy \
        browser jenkins ci azure buildkite teamcity bamboo datadog zabbix puppet \
        consul snmp java jvm travel estate insurance sales customer customers \
        call_center monitoring telemetry langchain langgraph crewai autogen simulation \
        reinforcement rl gym kubernetes k8s pool pools node nodes host hosts cluster \
        game npc helpdesk zendesk ticket tickets chatbot pipeline on_port localhost daemon \
        systemd"),
    (Artefact, "config configs configuration setting settings feature features flag flags \
        option options marker markers token keyword syntax directive prefix trigger \
        command definition definitions template templates schema api sdk class struct \
        type types field module folder directory file files tool tools hook hooks \
        support mode limit limits budget policy system framework pattern architecture \
        handling usage count id name names gate parser function method script button \
        page tab list table"),
    (Text, "steps_to_reproduce repro_steps expected_behavior expected_behaviour test_case \
        scenario rule rules line lines sentence phrase text wording prompt prompts \
        readme docs doc documentation guide guideline guidelines message messages \
        comment log logs output transcript example examples snippet excerpt quote \
        title heading description section paragraph changelog email post article \
        string slack dm"),
    (Trouble, "bug bugs issue issues problem problems error errors crash failure failures \
        regression trouble leak"),
    (A, "a an"),
    (Another, "another a_second a_third a_fourth one_more the_other a_different"),
    (The, "the this these those your my our its their both"),
    (Several, "some several multiple many any few a_few all various a_bunch_of a_team_of \
        a_swarm_of a_fleet_of a_lot_of lots_of a_handful_of as_many enough"),
    (Further, "more other additional extra further nested own"),
    (Fewer, "fewer less"),
    (Each, "each every per apiece"),
    (AtMost, "at_most up_to max maximum a_maximum_of a_max_of no_more_than not_more_than \
        tops limit_it_to keep_it_to cap_it_at limit_yourself_to"),
    (MoreThan, "more_than"),
    (It, "it them everything anything me us"),
    (Use, "use spawn launch start run dispatch deploy employ invoke call involve leverage \
        utilize utilise engage enlist fork spin_up spin_off spin fire_up fire_off \
        kick_off bring_in send_out send_off rely_on make_use_of make_heavy_use_of \
        make_good_use_of make_liberal_use_of go_with throw put fan_out go_ahead_with grab \
        stick fan_out_to"),
    (Using, "using spawning launching starting running dispatching involving invoking \
        leveraging spinning_up"),
    (Cause, "have let ask tell get instruct having asking letting"),
    (Hand, "hand give send assign split divide distribute spread offload outsource pass \
        farm parallelize parallelise fan dole leave shard handing splitting kick"),
    (Delegate, "delegate delegating"),
    (Task, "explore review check double_check verify audit analyze analyse investigate \
        research search scan find look inspect examine read test fix debug refactor \
        migrate port convert implement handle tackle work solve process compare \
        summarize summarise map trace grep profile benchmark validate triage clean \
        finish complete continue go dig hunt take cover update upgrade plan proceed \
        execute perform rewrite gather collect survey sweep lint redo retry rerun \
        evaluate figure track follow watch tasks task job"),
    (Build, "add write build define document remove delete rename edit insert append \
        replace change make configure disable design draft generate include mock \
        simulate parse detect"),
    (Create, "create set_up"),
    (Say, "i_type you_type we_type to_type say says said saying wrote writes reads states \
        stated mentions mention told tells typed typing explain explains describe \
        translate suggests suggested recommends recommended claims replied asked asks \
        printed prints shows contains according_to e_g such_as for_example like apparently \
        supposedly reportedly"),
    (Please, "please pls plz kindly feel_free feel_free_to go_ahead go_ahead_and make_sure \
        be_sure remember don_t_forget dont_forget do_not_forget don_t_hesitate \
        do_not_hesitate dont_hesitate try consider"),
    (Suggest, "let_s lets let_us why_don_t_you why_dont_you why_not how_about would_you_mind \
        do_you_mind i_suggest i_recommend"),
    (Want, "want need needs d_like would_like d_love would_love d_prefer prefer d_rather \
        would_rather wanna needed necessary required"),
    (Allow, "fine_with_you ok_with_you okay_with_you happy_for_you allow permit authorize \
        authorise have_permission have_my_permission give_you_permission \
        permission_granted permission don_t_mind_if_you dont_mind_if_you it_s_ok_if_you \
        its_ok_if_you it_s_okay_if_you it_s_fine_if_you its_fine_if_you have_my_ok \
        have_my_blessing have_the_green_light"),
    (Can, "can could may might"),
    (Should, "should must shall have_to ought"),
    (Would, "would will ll d"),
    (Do, "do"),
    (Not, "don_t_bother dont_bother don_t_bother_with dont_bother_with \
        i_d_rather_you_didn_t not no never don_t dont do_not can_t cant cannot \
        shouldn_t mustn_t won_t isn_t aren_t avoid stop skip no_need refrain_from \
        neither nor under_no_circumstances"),
    (Without, "without instead_of rather_than w_o"),
    (Allowed, "allowed permitted authorized authorised fine ok okay welcome encouraged free \
        approved"),
    (Forbidden, "forbidden banned prohibited disallowed unnecessary off_limits"),
    (Filler, "i_think i_guess just also now first next finally again maybe perhaps always \
        ever even still only exactly single here today yes yeah sure hey hi thanks too \
        at_least at_all at_once at_a_time at_the_same_time this_time for_now right_now \
        from_now_on afterwards later meanwhile instead if_needed if_necessary \
        if_possible if_useful if_helpful if_it_helps if_you_want if_you_like \
        if_you_need if_you_need_to if_you_want_to if_you_can as_needed when_needed \
        where_useful new total rn asap by_default on_startup"),
    (You, "you u"),
    (I, "i i_m im"),
    (We, "we"),
    (Third, "he she they claude codex copilot cursor model llm assistant orchestrator user \
        users people someone somebody everyone colleague app application product \
        program"),
    (Is, "doesn_t doesnt is are s re be been does has means mean works seems looks costs \
        happens fails breaks opens triggers enables gets keeps uses spawns runs \
        launches starts appears stands"),
    (Opinion, "expensive cheap cheaper worth useless wasteful better worse"),
    (Past, "was were did had used spawned ran launched didn_t didnt wasn_t got saw went \
        forgot yesterday earlier last_time"),
    (Wh, "what why how which who where whether"),
    (If, "maybe_later someday one_day in_future in_the_future if unless suppose \
        supposing imagine assuming in_case what_if next_time"),
    (When, "when whenever while once after before until because since"),
    (That, "that"),
    (To, "to onto"),
    (With, "with via through by across among amongst between with_the_help_of by_using \
        by_spawning by_launching"),
    (In, "in on inside into within as at from over against"),
    (For, "for"),
    (Of, "of"),
    (About, "about regarding versus vs"),
    (And, "and plus then and_then"),
    (Or, "or"),
    (But, "but so however otherwise therefore"),
    (Correction, "actually wait on_second_thought on_second_thoughts correction sorry i_mean \
        changed_my_mind no_wait"),
    (Retract, "never_mind nevermind scratch_that forget_that forget_it cancel_that \
        ignore_that"),
    (Yourself, "do_it_yourself do_this_yourself do_it_all_yourself do_everything_yourself \
        handle_it_yourself do_it_alone do_it_on_your_own"),
    (Number(0), "zero"),
    (Number(1), "one"),
    (Number(2), "two a_couple a_couple_of couple_of a_pair_of"),
    (Number(3), "three"),
    (Number(4), "four"),
    (Number(5), "five"),
    (Number(6), "six half_a_dozen"),
    (Number(7), "seven"),
    (Number(8), "eight"),
    (Number(9), "nine"),
    (Number(10), "ten"),
    (Number(11), "eleven"),
    (Number(12), "twelve a_dozen"),
    (Number(15), "fifteen"),
    (Number(20), "twenty"),
    (Number(50), "fifty"),
    (Number(100), "a_hundred"),
];
