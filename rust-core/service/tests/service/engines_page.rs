use invaract_checks::clause::{Clause, Support};
use invaract_model::engine::Engine;

#[test]
fn the_page_says_what_each_engine_checks() {
    let cell = |clause: Clause, engine| match clause.support(engine) {
        Support::Checked("") => "Checked".to_owned(),
        Support::Checked(condition) => format!("Checked: {condition}"),
        Support::Trusted => "Listed as not checked".to_owned(),
        Support::Refused => "`UNSUPPORTED_CONTRACT_FEATURE`".to_owned(),
    };
    let mut table = "| Clause | Spark | Beam, Java and Python |\n|---|---|---|\n".to_owned();
    for clause in Clause::ALL {
        assert_eq!(clause.support(Engine::BeamJava), clause.support(Engine::BeamPython));
        let (spark, beam) = (cell(clause, Engine::Spark), cell(clause, Engine::BeamJava));
        table += &format!("| {} | {spark} | {beam} |\n", clause.title());
    }
    invaract_golden::assert_page_ends_with("beam.md", "clause.rs", &table);
}
