//! Lays the user's tool arguments over a strategy's, and those over the flow's own.

/// Joins layers of arguments, given highest first. A lower layer's flag goes, with its values, when a
/// higher layer has it. The highest comes last, where a tool that sees a flag twice takes it.
pub fn layered(layers: &[&[String]]) -> Vec<String> {
    let mut result: Vec<String> = Vec::new();
    for layer in layers {
        let mut outranked = false;
        let mut kept = Vec::new();
        for argument in *layer {
            if let Some(flag) = flag_of(argument) {
                outranked = has_flag(&result, flag);
            }
            if !outranked {
                kept.push(argument.clone());
            }
        }
        result.splice(..0, kept);
    }
    result
}

pub fn has_flag(arguments: &[String], flag: &str) -> bool {
    arguments.iter().filter_map(|argument| flag_of(argument)).any(|given| given.eq_ignore_ascii_case(flag))
}

/// The flag in `-x`, `--x=1` or `NAME=value`. A negative number is a value.
fn flag_of(argument: &str) -> Option<&str> {
    let name = argument.split(['=', ' ']).next()?;
    let dashed = name.starts_with('-') && name.trim_start_matches('-').starts_with(char::is_alphabetic);
    (dashed || argument.contains('=')).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_higher_flag_removes_the_lower_one_with_its_values() {
        let words = |text: &str| text.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let user = words("--weight=5 EFFORT=low");
        let strategy = words("--weight 30 -offset -2 EFFORT=high -retime");
        let stock = words("-offset -1 -directive Explore");
        assert_eq!(
            layered(&[&user, &strategy, &stock]),
            words("-directive Explore -offset -2 -retime --weight=5 EFFORT=low")
        );
    }

    #[test]
    fn a_layer_may_repeat_its_own_flag() {
        let user = ["-I".to_owned(), "a".into(), "-I".into(), "b".into()];
        assert_eq!(layered(&[&user]), user);
    }
}
