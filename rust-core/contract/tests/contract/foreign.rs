use invaract_contract::Code;

use crate::{read, valid, with_top};

#[test]
fn a_file_of_another_tool_is_told_what_it_is() {
    let specification = "id: urn:orders\ndataContractSpecification: 1.1.0\ninfo: {version: 1.0.0}\n\
        models: {orders: {fields: {id: {type: long}}}}";
    for (text, line, what, fix) in [
        (specification, 2, "the Data Contract Specification", "`datacontract export`"),
        (r#"{"dataContractSpecification": "0.9.3"}"#, 1, "the Data Contract Specification", "ODCS"),
        ("version: 2\nmodels:\n  - name: orders", 2, "a dbt schema file", "`invaract import dbt"),
        (
            "sources:\n  - {name: shop, tables: [{name: t}]}",
            1,
            "a dbt schema file",
            "`invaract import dbt",
        ),
        (
            "name: shop\nconfig-version: 2\nmodels: {shop: {}}",
            2,
            "a dbt project file",
            "`invaract import dbt",
        ),
    ] {
        let reading = read(text);
        let [only] = reading.diagnostics.as_slice() else { panic!("{}", reading.render(false)) };
        assert_eq!((only.code, only.line), (Code::UnsupportedFormat, line), "{text}");
        assert!(only.message.contains(what), "{}", only.message);
        assert!(only.help.as_ref().unwrap().contains(fix), "{text}");
        assert!(reading.contract.is_none());
    }
}

#[test]
fn a_contract_may_have_the_same_keys() {
    valid(with_top("models: [orders]\ndataContractSpecification: 1.1.0"));
    let text = read("id: c\nversion: 1.0\nsources: [crm]").render(false);
    assert!(text.contains("`outputs`") && !text.contains("dbt"), "{text}");
}
