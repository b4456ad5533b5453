//! In the samples, `@` stands for the literal that must change.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use super::*;

const C: &str = "engine.cpp";
const RUST: &str = "engine.rs";

const C_DEFINITIONS: &[&str] = &[
    "int FooGap = @;\r\nTUNE_LONG(FooGap, 70, 200);",
    "SOME_MACRO(fooGap, @, 10, 200, 70) // FooGap = 70;",
    "KNOB_WITH_STEP(FooGap, @, 5);",
    "OTHER(a, 1, 2, 3)\nnamespace n { KNOB(b, 1, 2, 3) KNOB(int, FooGap, @, 10, 200) }",
    "#define FOO_GAP @ // plies",
    "#  define FOO_GAP (@)",
    "#define KNOBS(X) \\\n  X(other, 70, 1, 99) \\\r\n  X(FooGap, @, 10, 200)",
    "long Other = 70, FooGap = @L, FooGaps = 70; // é",
    "int others[] = {70, 70}, FooGap = @;",
    "struct alignas(64) Params { public: static inline std::int32_t fooGap{@}; };",
    "int Search::FooGap = @;",
    "constexpr Value FooGap = Value(@);",
    "enum : int { Other = 70, FOO_GAP = @ };",
    "Params params = { .other = 70, .foo_gap = @ };",
    "int search(int depth) { constexpr int FooGap = @; return FooGap; }",
    "#if 0\nint FooGap = 70;\n#elif defined(A)\nint FooGap = @;\n#endif",
    "#if 1\n#ifdef A\n#else\n#endif\nint FooGap = @;\n#else\nint FooGap = 70;\n#endif",
];

const C_OTHERS: &[&str] = &[
    "int f(int x) { return x ? FooGap : 70; }",
    "void f() { if (g) FooGap = 70; else FooGap = 70; }",
    "if (g) FooGap = 70;",
    "void f() { FooGap = 70; s.FooGap = 70; p->FooGap = 70; Search::FooGap = 70; x = 1, FooGap = 70; }",
    "void f() { int FooGap = 70; for (int FooGap = 70; ;) {} }",
    "void f() { const __m256i FooGap = add(a, 70); }",
    "void f() { x = clamp(FooGap, 70, 10, 200); CLAMP(FooGap, 70, 10, 200); }",
    "template <class T> void f() const { int FooGap = 70; }",
    "template <int FooGap = 70, int B> struct S;",
    "void f(int FooGap = 70, int other = 1);",
    "struct Bits { int FooGap : 70; };",
    "struct FooGap { int other = 70; };",
    "extern int FooGap;\nint copy = FooGap, *pointer = 0;",
    "STATIC_ASSERT_EQ(FooGap, 70);",
    "#define LIMITED MAX(FooGap, 70)",
    "#define RESET() FooGap = 70;",
    "#define OPEN {\n#define CLOSE } }",
    "#if 0\n#if A\n#else\n#endif\nint FooGap = 70; it's\n#endif",
    "#if (false) // off\n/*\n#endif\n*/\nint FooGap = 70;\n#endif",
    "#pragma message int FooGap = 70;",
    "/* int FooGap = 70; */ // int FooGap = 70;",
    "// carried on \\\nint FooGap = 70;",
    "auto s = \"\\\"; int FooGap = 70;\";",
    "char q = '\"', e = '\\'', b = '{'; auto s = \"; int FooGap = 70;\";",
    "auto s = R\"x(\n)\";\nint FooGap = 70;\n)x\";",
    "long big = 1'000; char c = ';';",
];

const RUST_DEFINITIONS: &[&str] = &[
    "tunables! {\n    other = 70, 1, 99;\n    foo_gap = @, 10, 200, 8;\n}",
    "tunables! { /// Plies.\n foo_gap: @ in -70..=200, Search 10..=70; }",
    "define! { f32 other: 0.5; i32 foo_gap: @; }",
    "tunables![(other, 70, 1, 99), (foo_gap, @, 10, 200)];",
    "#[allow(unused)]\npub(crate) const FOO_GAP: i32 = @_i32;",
    "impl<'a> Search<'a> { const FOO_GAP: Score = Score(@); }",
    "pub static mut FOO_GAP: i32 = @;",
    "impl Default for Params { fn default() -> Self { Self { other: 70, foo_gap: @ } } }",
    "const PARAMS: Params = Params { foo_gap: @, other: 70 };",
];

const RUST_OTHERS: &[&str] = &[
    "fn f(p: &mut Params) { p.foo_gap = 70; if foo_gap == 70 { foo_gap = 70; } }",
    "fn f() { let mut foo_gap = 70; let other = Params { foo_gap: 70, x: 1 }; }",
    "fn f() { println!(\"{foo_gap}\", foo_gap = 70,); check(foo_gap, 70, 10, 200); }",
    "fn f<'a>(x: &'a str) -> impl Fn() { let c = '\"'; }",
    "struct Params { pub foo_gap: i32, other: i32 }",
    "/* /* */ const FOO_GAP: i32 = 70; */",
    "const TEXT: &str = \"\nconst FOO_GAP: i32 = 70;\n\";",
    "const TEXT: &str = r#\"\"; const FOO_GAP: i32 = 70; \"#;",
];

fn tuned(name: &str, value_type: ValueType, start: f64, value: f64) -> TunedValue {
    TunedValue { name: name.into(), value_type, start, value, min: -100.0, default: start }
}

fn whole(name: &str, start: f64, value: f64) -> TunedValue {
    tuned(name, ValueType::Whole, start, value)
}

fn applied_to_bytes(path: &str, bytes: &[u8], value: &TunedValue) -> (Placement, Vec<u8>) {
    let files = [SourceFile { path: path.into(), bytes: bytes.into() }];
    let (edits, mut edited) = (SourceEdits::find(&files, std::slice::from_ref(value)), Vec::new());
    edits.write_edited(0, &files[0], &mut edited).unwrap();
    (edits.0[0].clone(), edited)
}

fn applied(path: &str, source: &str, value: &TunedValue) -> (Placement, String) {
    let (placement, edited) = applied_to_bytes(path, source.as_bytes(), value);
    (placement, String::from_utf8(edited).unwrap())
}

#[track_caller]
fn assert_placed(path: &str, shape: &str, value: &TunedValue, [old, new]: [&str; 2]) {
    let (placement, edited) = applied(path, &shape.replace('@', old), value);
    assert_eq!(edited, shape.replace('@', new), "{placement:?}");
    assert_eq!(applied(path, &edited, value).0, Placement::Unchanged, "{shape}");
}

#[track_caller]
fn assert_left_alone(path: &str, source: &str, value: &TunedValue, reason: &str) {
    let placement = applied(path, source, value).0;
    assert!(matches!(&placement, Placement::Ambiguous(why) if why.contains(reason)), "{source}: {placement:?}");
}

#[test]
fn the_source_may_have_the_engines_default_in_place_of_the_start() {
    for value in [83.0, 90.0] {
        let elsewhere = TunedValue { default: 70.0, ..whole("FooGap", 90.0, value) };
        assert_placed(C, "int fooGap = @;", &elsewhere, ["70", &value.to_string()]);
        assert_left_alone(C, "int fooGap = 71;", &elsewhere, "the tune started from 90");
    }
}

#[test]
fn what_is_no_definition_is_never_taken_for_one() {
    for (path, others) in [(C, C_OTHERS), (RUST, RUST_OTHERS)] {
        for source in others {
            assert_eq!(applied(path, source, &whole("FooGap", 70.0, 83.0)).0, Placement::NotFound, "{source}");
        }
    }
}

#[test]
fn a_definition_amid_any_other_code_gets_its_value_once_and_nothing_else_changes() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    for (path, definitions, others) in [(C, C_DEFINITIONS, C_OTHERS), (RUST, RUST_DEFINITIONS, RUST_OTHERS)] {
        for (round, definition) in definitions.iter().cycle().take(1000).enumerate() {
            let count = if round < definitions.len() { 0 } else { random.random_range(1..8) };
            let mut parts: Vec<&str> = (0..count).map(|_| *others.choose(&mut random).unwrap()).collect();
            parts.push(definition);
            parts.shuffle(&mut random);
            let value = random.random_range(-999..70);
            assert_placed(path, &parts.join("\n"), &whole("FooGap", 70.0, value.into()), ["70", &value.to_string()]);
        }
    }
}

#[test]
fn an_element_of_an_array_is_found_by_its_indices() {
    for (path, name, shape) in [
        (C, "steps[1]", "int steps[] = {70, @, 70};"),
        (C, "steps[2]", "const Value steps[N + 1] = {max(70, 70), -70 * 2, V(@),};"),
        (C, "steps[1][0]", "int other = 70, steps[2][2] = { {70, 70}, /* 70, */ {@, 70} };"),
        (C, "steps[0]", "int steps[1]{@};"),
        (C, "steps[1]", "static constexpr std::array<int, 2> steps = {70, @};"),
        (C, "steps[1]", "std::array<int, 2> steps = {{70, @}};"),
        (C, "steps[1][1]", "std::array<std::array<int, 2>, 2> steps = {{{70, 70}, {70, @}}};"),
        (RUST, "steps[1][0]", "const STEPS: [[i32; 2]; 2] = [[70, 70], [@, 70]];"),
    ] {
        assert_placed(path, shape, &whole(name, 70.0, 83.0), ["70", "83"]);
    }
    for (path, source) in [
        (C, "int steps[] = {70};"),
        (C, "int steps[] = {70, 70 + 1};"),
        (C, "int steps[] = {[2] = 70, 70};"),
        (C, "int steps[] = {\n#ifdef A\n70,\n#endif\n70, 70};"),
        (RUST, "const STEPS: [i32; 2] = [70; 70];"),
    ] {
        assert_left_alone(path, source, &whole("steps[1]", 70.0, 83.0), "plain decimal");
    }
}

#[test]
fn a_real_number_gets_every_digit_and_keeps_its_factor_and_its_type() {
    let real = |start, value| tuned("gap", ValueType::Real, start, value);
    for (shape, value, texts) in [
        ("float gap = @f;", whole("gap", 70.0, 83.0), ["0.7", "0.83"]),
        ("float gap = @f;", whole("gap", 70.0, 100.0), [".7", "1.0"]),
        ("double gap = @;", whole("gap", 111.0, 90.0), ["1.1159", "0.9"]),
        ("double gap = @;", real(4.21, -3.457), ["4.21", "-3.457"]),
        ("double gap = @;", real(0.0002, 0.00028), ["2e-4", "0.00028"]),
        ("double gap = @;", real(0.1, 1.0), ["0.1", "1.0"]),
        ("double gap = @;", real(4.0, 4.5), ["4", "4.5"]),
        ("KNOB_FLOAT(gap, @f, 0.5f, 1.5f);", real(1.115_91, 1.2), ["1.1159139860557399", "1.2"]),
        ("KNOB_FLOAT(gap, @f, 0.0f, 1.5f);", real(0.000_015, 0.5), ["0.0000154441", "0.5"]),
        ("bool gap = @;", tuned("gap", ValueType::Switch, 1.0, 0.0), ["true", "false"]),
    ] {
        assert_placed(C, shape, &value, texts);
    }
}

#[test]
fn a_scaled_number_is_right_or_left_alone_however_often_it_is_applied() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(2);
    let mut placed = 0;
    for _ in 0..5000 {
        let factor = *[1.0, 10.0, 100.0, 1000.0, 128.0, 1024.0].choose(&mut random).unwrap();
        let [start, value] =
            [0; 2].map(|_| f64::from(random.random_range(-3..30) * [1, 10, 64].choose(&mut random).unwrap()));
        let source_of = |number: f64| format!("double gap = {:?};", number / factor);
        let (placement, once) = applied(C, &source_of(start), &whole("gap", start, value));
        if !matches!(placement, Placement::Ambiguous(_)) {
            assert_eq!(once, source_of(value));
            placed += 1;
        }
        assert_eq!(applied(C, &once, &whole("gap", start, value)).1, once);
    }
    assert!(placed > 4500, "{placed}");
}

#[test]
fn what_cannot_be_placed_for_certain_is_left_alone_with_the_reason() {
    for (source, reason) in [
        ("int gap = 71;", "engine.cpp:1 has 71, but the tune started from 70"),
        ("int gap = 7;", "started from"),
        ("int gap = 70;\nnamespace n { int gap = 70; }", "both engine.cpp:1 and engine.cpp:2"),
        ("int gap = 70 * 2;\nTUNE(gap, 70, 200);", "plain decimal"),
        ("#define gap 70 * 2", "plain decimal"),
        ("int gap[] = {70, 70};", "plain decimal"),
        ("Score gap = S(70, 70);", "plain decimal"),
        ("int gap = 070;", "plain decimal"),
        ("int gap = 0x70;", "plain decimal"),
        ("auto gap = 70u;", "unsigned"),
        ("bool gap = true;", "another type"),
    ] {
        assert_left_alone(C, source, &whole("gap", 70.0, -83.0), reason);
    }
    assert_left_alone(C, "TUNE(gap, -100, 200);", &whole("gap", -100.0, 5.0), "lower bound");
    assert_left_alone(C, "float gap = 0.0;", &whole("gap", 0.0, 5.0), "multiplies");
    assert_left_alone(C, "double gap = 1.0;", &whole("gap", 10.0, 100.0), "multiplies");
    assert_left_alone(C, "double gap = 0.54;", &tuned("gap", ValueType::Real, 0.5, 0.7), "started from");
    assert_left_alone(RUST, "const GAP: i32 = 4;", &tuned("gap", ValueType::Real, 4.0, 4.5), "add .0");
    assert_left_alone(C, "int gap = 0;", &tuned("gap", ValueType::Choice, 0.0, 2.0), "a choice");
}

#[test]
fn any_bytes_are_read_without_a_panic_and_only_the_old_number_is_replaced() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(3);
    let pieces = "gap|=|70|;|;int gap = 70;|\"|'|\\|/*|*/|//|\n|\r|-| |{|}|(|)|[|,|:|!|#|#if 0|#if 1|#else|#endif|#define |R\"(|r#\"|e|.";
    let pieces: Vec<&[u8]> = pieces.split('|').map(str::as_bytes).chain([&b"\xff"[..]]).collect();
    let mut changed = 0;
    for round in 0..30_000 {
        let source: Vec<u8> = (0..8).flat_map(|_| *pieces.choose(&mut random).unwrap()).copied().collect();
        let (_, edited) = applied_to_bytes([C, RUST][round % 2], &source, &whole("gap", 70.0, 83.0));
        assert_eq!(String::from_utf8_lossy(&edited).replacen("83", "70", 1), String::from_utf8_lossy(&source));
        changed += usize::from(edited != source);
    }
    assert!(changed > 100);
}
