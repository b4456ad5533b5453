use rand::{RngExt, SeedableRng};

use super::*;

fn parameter(name: &str, start: f64, value: f64) -> ParameterStatus {
    let (uncertainty, importance, note, c_end, r_end) = Default::default();
    let integer = start.fract() == 0.0 && value.fract() == 0.0;
    ParameterStatus {
        name: name.into(),
        integer,
        start,
        min: -100.0,
        max: 200.0,
        value,
        uncertainty,
        importance,
        note,
        c_end,
        r_end,
    }
}

fn applied(source: &str, parameter: &ParameterStatus) -> (Placement, String) {
    let edits = SourceEdits::find(&[source.into()], std::slice::from_ref(parameter));
    let edited =
        edits.edited(0, source.as_bytes()).map_or(source.to_owned(), |bytes| String::from_utf8(bytes).unwrap());
    (edits.0[0].clone(), edited)
}

#[test]
fn each_shape_gets_its_value_and_nothing_else_changes() {
    let gap = parameter("FooGap", 70.0, 83.0);
    for shape in [
        "int FooGap = #;\r\nTUNE_LONG(FooGap, 70, 200);\r\nx = max(FooGap, 70);",
        "SOME_MACRO(fooGap, #, 10, 200, 70) // FooGap = 70;",
        "tunables! {\n    foo_gap = #, 10, 200, 8;\n}",
        "tunables! { foo_gap: # in -70..=200, Search 10..=70; }",
        "define! { i32 foo_gap: #; }\nif foo_gap == 70 {}",
        "/* FOO_GAP = 70; */ const FOO_GAP: i32 = #_i32; puts(\"FooGap = 70;\");",
        "long Other = 70, FooGap = #L, FooGaps = 70; // é",
    ] {
        let (_, edited) = applied(&shape.replace('#', "70"), &gap);
        assert_eq!(edited, shape.replace('#', "83"));
        assert_eq!(applied(&edited, &gap).0, Placement::Unchanged, "{shape}");
    }
}

#[test]
fn a_real_number_keeps_its_factor_and_its_type() {
    assert_eq!(applied("float gap = 0.7f;", &parameter("gap", 70.0, 83.0)).1, "float gap = 0.83f;");
    assert_eq!(applied("float gap = 0.7f;", &parameter("gap", 70.0, 100.0)).1, "float gap = 1.0f;");
    assert_eq!(applied("double gap = 4.21;", &parameter("gap", 4.21, -3.456_789)).1, "double gap = -3.5;");
}

#[test]
fn what_cannot_be_placed_for_certain_is_left_alone() {
    let gap = parameter("gap", 70.0, 83.0);
    for source in ["int gap = 71;", "int gap = 70;\nvoid f() { gap = 70; }", "int gap = 7;"] {
        assert!(matches!(applied(source, &gap), (Placement::Ambiguous(_), edited) if edited == source), "{source}");
    }
    for source in [
        "int gap = 70 * 2;",
        "let gap = 70 as u8;",
        "int gap[] = {70, 70};",
        "Score gap = S(70, 70);",
        "int gap = 070;",
        "int gap = 0x70;",
    ] {
        assert_eq!(applied(source, &gap).0, Placement::NotFound, "{source}");
    }
    assert!(matches!(applied("float gap = 0.0;", &parameter("gap", 0.0, 5.0)).0, Placement::Ambiguous(_)));
}

#[test]
fn any_bytes_are_read_without_a_panic_and_only_the_old_number_is_replaced() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    let pieces: [&[u8]; 14] =
        [b"gap", b"=", b"70", b";", b"gap = 70;", b"\"", b"\\", b"/*", b"*/", b"//", b"\n", b"\xff", b"-", b" "];
    let mut changed = 0;
    for _ in 0..5000 {
        let source: Vec<u8> = (0..8).flat_map(|_| pieces[random.random_range(0..pieces.len())]).copied().collect();
        let edits = SourceEdits::find(std::slice::from_ref(&source), &[parameter("gap", 70.0, 83.0)]);
        if let Some(edited) = edits.edited(0, &source) {
            assert_eq!(String::from_utf8_lossy(&edited).replacen("83", "70", 1), String::from_utf8_lossy(&source));
            changed += 1;
        }
    }
    assert!(changed > 100);
}
