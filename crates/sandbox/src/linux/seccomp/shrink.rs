//! Makes a filter shorter, since the kernel's time to compile one grows with its length.

use libc::{BPF_JA, BPF_JMP, BPF_RET};

use super::{Code, Instruction};

const CLASS: u32 = 0x07;

/// Where a jump at `index` leads, if its test holds and if it fails.
fn targets(index: usize, &(code, k, yes, no): &Instruction) -> Option<[usize; 2]> {
    let distances = if code == BPF_JMP | BPF_JA { [k as usize; 2] } else { [yes.into(), no.into()] };
    (code & CLASS == BPF_JMP).then(|| distances.map(|distance| index + 1 + distance))
}

/// Lets the jumps to equal answers share one, and drops the rest.
pub fn share_answers(code: &[Instruction]) -> Code {
    let is_answer = |index: usize| code[index].0 & CLASS == BPF_RET;
    let mut jumps: Vec<_> = code.iter().enumerate().map(|(index, item)| targets(index, item)).collect();
    let mut is_kept: Vec<_> =
        (0..code.len()).map(|index| !is_answer(index) || index == 0 || jumps[index - 1].is_none()).collect();
    // The nearest copy of each answer that is kept.
    let mut shared: Vec<usize> = Vec::new();
    for (index, jump) in jumps.iter_mut().enumerate().rev() {
        for target in jump.iter_mut().flatten().filter(|target| is_answer(**target)) {
            match shared.iter().rfind(|copy| code[**copy] == code[*target]) {
                Some(copy) if copy - index <= u8::MAX.into() => *target = *copy,
                _ => {
                    is_kept[*target] = true;
                    shared.push(*target);
                }
            }
        }
    }
    let places: Vec<_> = is_kept
        .iter()
        .scan(0, |next, is_kept| Some(std::mem::replace(next, *next + usize::from(*is_kept))))
        .collect();
    let rewrite = |index: usize| {
        let (operation, k, ..) = code[index];
        match jumps[index].map(|jump| jump.map(|target| places[target] - places[index] - 1)) {
            None => code[index],
            Some([distance, _]) if operation == BPF_JMP | BPF_JA => (operation, distance as u32, 0, 0),
            Some([yes, no]) => (operation, k, yes as u8, no as u8),
        }
    };
    (0..code.len()).filter(|index| is_kept[*index]).map(rewrite).collect()
}

#[cfg(test)]
mod tests {
    use libc::{BPF_ALU, BPF_JEQ, BPF_JGE, BPF_LD};

    use super::super::{ARCHITECTURE, ARCHITECTURE_X86, Guards, Sign, program};
    use super::*;

    fn answer_to(code: &[Instruction], data: &[u32; 16]) -> u32 {
        let (mut index, mut value) = (0, 0);
        loop {
            let (operation, k, ..) = code[index];
            let holds = match operation & 0xf0 {
                BPF_JEQ => value == k,
                BPF_JGE => value >= k,
                _ => value & k != 0,
            };
            match operation & CLASS {
                BPF_RET => return k,
                BPF_LD => value = data[k as usize / 4],
                BPF_ALU => value &= k,
                _ => {}
            }
            index = targets(index, &code[index]).map_or(index + 1, |jump| jump[usize::from(!holds)]);
        }
    }

    #[test]
    fn the_shorter_filter_gives_the_same_answers() {
        for bits in [0, 0xfff, 0x555, 0x2aa, 0x031, 0x4f2] {
            let [
                listens,
                execs,
                git,
                stand_ins,
                shares_host,
                attributes,
                blanks,
                truncation,
                signals,
                sockets,
                network,
                traces,
            ] = std::array::from_fn(|bit| bits >> bit & 1 == 1);
            #[rustfmt::skip]
            let long = program(&Guards {
                listens, sign: Sign::WithScratch(7), execs, git, stand_ins, shares_host, attributes, blanks,
                truncation, signals, sockets, network, traces,
            });
            let short = share_answers(&long);
            assert!(short.len() < long.len());
            let mut arguments: Vec<_> =
                long.iter().map(|item| item.1).filter(|k| !(16..480).contains(k)).collect();
            arguments.sort();
            arguments.dedup();
            for architecture in [ARCHITECTURE, ARCHITECTURE_X86, 0] {
                for (number, argument) in (0..480).flat_map(|n| arguments.iter().map(move |a| (n, *a))) {
                    let mut data = [argument; 16];
                    data[..2].copy_from_slice(&[number, architecture]);
                    assert_eq!(answer_to(&short, &data), answer_to(&long, &data), "{bits} {data:?}");
                }
            }
        }
    }
}
