//! What a lesson may change, and what each change does to other positions.

use super::{
    Change, Neuron, Part,
    sample::{Case, Sample},
};
use crate::policy::{
    Network,
    inputs::BOARD_INPUTS,
    network::{Activity, HIDDEN, MIN_STEEPNESS, Wide, rounded},
};

/// Besides the wanted output, this many of those above it may change, and this many hidden neurons.
const RIVALS: usize = 3;
const HIDDEN_NEURONS: usize = 3;
const IDLE_CHARGED_EVERY: usize = 16;
/// Below this an output is under a thousandth.
const NEGLIGIBLE_DRIVE: f32 = -7.0;

/// An amount for each gene of a [`Pool`]; zero leaves that part alone.
pub(super) type Genome = Vec<f32>;

/// One way to change one neuron.
pub(super) struct Gene {
    pub neuron: Neuron,
    pub part: Part,
    /// The amount that helps the wanted move by about one unit of `a·x`.
    pub unit: f32,
    /// The weights that it changes, and by how much for an amount of 1.
    edits: Vec<(Place, f32)>,
    /// For an output neuron, its number and the change of its weights as a row.
    output: Option<(usize, Wide)>,
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    BoardWeight { input: usize, neuron: usize },
    BoardThreshold(usize),
    OutputWeight { output: usize, neuron: usize },
    Threshold(usize),
    Steepness(usize),
}

impl Place {
    pub(crate) fn within(self, network: &mut Network) -> &mut f32 {
        match self {
            Place::BoardWeight { input, neuron } => &mut network.board_weights[input][neuron],
            Place::BoardThreshold(neuron) => &mut network.board_thresholds[0][neuron],
            Place::OutputWeight { output, neuron } => &mut network.output_weights[output][neuron],
            Place::Threshold(output) => &mut network.thresholds[output],
            Place::Steepness(output) => &mut network.steepnesses[output],
        }
    }
}

/// The genes of one lesson.
pub(super) struct Pool {
    pub genes: Vec<Gene>,
    /// For each two genes, the weighted sum over the sample of the products of their effects on each drive.
    interference: Vec<Vec<f32>>,
}

impl Pool {
    pub(crate) fn new(network: &Network, sample: &Sample, lesson: &Case, wanted: usize) -> Pool {
        let mut rivals: Vec<usize> = (0..lesson.drives.len())
            .filter(|&index| index != wanted && lesson.drives[index] >= lesson.drives[wanted])
            .collect();
        rivals.sort_by(|&a, &b| lesson.drives[b].total_cmp(&lesson.drives[a]));
        rivals.truncate(RIVALS);

        let mut genes = Vec::from(output_genes(network, sample, lesson, wanted, 1.0));
        genes.extend(rivals.iter().flat_map(|&rival| output_genes(network, sample, lesson, rival, -1.0)));
        genes.extend(hidden_genes(network, sample, lesson, wanted, rivals[0]));
        Pool { interference: interference(network, sample, lesson, &genes), genes }
    }

    /// The genes that a genome uses, with their amounts.
    pub(crate) fn active<'a>(&'a self, genome: &'a Genome) -> impl Iterator<Item = (&'a Gene, f32)> + Clone {
        self.genes.iter().zip(genome.iter().copied()).filter(|&(_, amount)| amount != 0.0)
    }

    /// Changes the network, and notes the old values in `undo`, oldest first.
    pub(crate) fn edit(&self, genome: &Genome, network: &mut Network, undo: &mut Vec<(Place, f32)>) {
        for (gene, amount) in self.active(genome) {
            for &(place, share) in &gene.edits {
                let weight = place.within(network);
                undo.push((place, *weight));
                *weight = rounded(*weight + share * amount);
            }
        }
    }

    pub(crate) fn apply(&self, genome: &Genome, network: &mut Network) -> Vec<Change> {
        self.edit(genome, network, &mut Vec::new());
        self.active(genome).map(|(gene, amount)| Change { neuron: gene.neuron, part: gene.part, amount }).collect()
    }

    /// Whether the outputs that were edited still have `a > 0` and `T < Σ w`.
    pub(crate) fn is_allowed(&self, genome: &Genome, network: &Network) -> bool {
        let mut outputs = self.active(genome).filter_map(|(gene, _)| gene.output.as_ref());
        outputs.all(|&(output, _)| network.steepnesses[output] >= MIN_STEEPNESS && network.headroom(output) > 0.0)
    }

    /// The weighted sum of the squared changes of all drives in the sample, to first order.
    pub(crate) fn disturbance(&self, genome: &Genome) -> f32 {
        let row_sum = |row: &Vec<f32>| row.iter().zip(genome).map(|(product, amount)| product * amount).sum::<f32>();
        self.interference
            .iter()
            .zip(genome)
            .filter(|(_, amount)| **amount != 0.0)
            .map(|(row, a)| a * row_sum(row))
            .sum()
    }
}

/// `sign` is 1 for the output that should rise, and -1 for one that should fall.
fn output_genes(network: &Network, sample: &Sample, lesson: &Case, index: usize, sign: f32) -> [Gene; 3] {
    let choice = &lesson.inputs.choices[index];
    let (output, steepness) = (choice.output, network.steepnesses[choice.output]);
    let direction = sample.narrowest_direction(&lesson.hidden, Some(output));
    let weights = (0..HIDDEN).map(|neuron| (Place::OutputWeight { output, neuron }, direction[neuron])).collect();
    let x = lesson.drives[index] / steepness;
    let neuron = Neuron::Output(choice.mv.from(), choice.mv.to());
    [
        (Part::Weights, sign / steepness, weights),
        (Part::Threshold, -sign / steepness, vec![(Place::Threshold(output), 1.0)]),
        (Part::Steepness, sign * x.signum() / x.abs().max(1.0), vec![(Place::Steepness(output), 1.0)]),
    ]
    .map(|(part, unit, edits)| Gene { neuron, part, unit, edits, output: Some((output, direction)) })
}

/// Genes for the active hidden neurons that do most for the wanted move and are least used elsewhere.
fn hidden_genes(network: &Network, sample: &Sample, lesson: &Case, wanted: usize, rival: usize) -> Vec<Gene> {
    let mut scratch = Activity::default();
    let mut leverages: Vec<(f32, f32, usize)> = Vec::new();
    for neuron in (0..HIDDEN).filter(|&neuron| lesson.hidden[neuron] > 0.0) {
        let slopes = lesson.slopes(network, neuron, &mut scratch);
        let (slope, uses) =
            (slopes[wanted] - slopes[rival], sample.0.iter().filter(|c| c.hidden[neuron] > 0.0).count());
        leverages.push((slope * slope / (uses + 100) as f32, slope, neuron));
    }
    leverages.retain(|(_, slope, _)| slope.abs() > 0.01);
    leverages.sort_by(|a, b| b.0.total_cmp(&a.0));

    // The change goes to the inputs that set this position apart.
    let mut counts = vec![5.0_f32; BOARD_INPUTS];
    sample.0.iter().flat_map(|case| &case.inputs.board).for_each(|&input| counts[usize::from(input)] += 1.0);
    let inputs = lesson.inputs.board.iter().map(|&input| usize::from(input));
    let total: f32 = inputs.clone().map(|input| 1.0 / counts[input]).sum();

    let mut genes = Vec::new();
    for &(_, slope, neuron) in leverages.iter().take(HIDDEN_NEURONS) {
        let weights = inputs.clone().map(|input| (Place::BoardWeight { input, neuron }, 1.0 / counts[input] / total));
        let gene = |part, unit, edits| Gene { neuron: Neuron::Hidden(neuron), part, unit, edits, output: None };
        genes.push(gene(Part::Weights, 1.0 / slope, weights.collect()));
        genes.push(gene(Part::Threshold, -1.0 / slope, vec![(Place::BoardThreshold(neuron), 1.0)]));
    }
    genes
}

fn interference(network: &Network, sample: &Sample, lesson: &Case, genes: &[Gene]) -> Vec<Vec<f32>> {
    let mut products = vec![vec![0.0; genes.len()]; genes.len()];
    let mut scratch = Activity::default();
    for (index, case) in sample.0.iter().enumerate().filter(|(_, case)| case.key != lesson.key) {
        // For each choice: the genes that reach it, and what an amount of 1 adds to its drive.
        let mut effects: Vec<(usize, usize, f32)> = Vec::new();
        let mut slopes = (None, Vec::new());
        for (number, gene) in genes.iter().enumerate() {
            if let Neuron::Hidden(neuron) = gene.neuron {
                // A change may wake an idle neuron, so a few idle ones are charged as if they were awake.
                if case.hidden[neuron] == 0.0 && index % IDLE_CHARGED_EVERY != 0 {
                    continue;
                }
                let shift = hidden_shift(gene, case);
                if slopes.0 != Some(neuron) {
                    slopes = (Some(neuron), case.slopes(network, neuron, &mut scratch));
                }
                effects.extend(slopes.1.iter().enumerate().map(|(choice, slope)| (choice, number, slope * shift)));
            } else {
                effects.extend(output_effect(network, gene, case).map(|(choice, effect)| (choice, number, effect)));
            }
        }
        effects.retain(|&(choice, ..)| case.drives[choice] > NEGLIGIBLE_DRIVE);
        effects.sort_by_key(|&(choice, ..)| choice);
        for group in effects.chunk_by(|a, b| a.0 == b.0) {
            let sensitivity = case.sensitivity(group[0].0);
            for &(_, first, effect) in group {
                for &(_, second, other) in group {
                    products[first][second] += sensitivity * effect * other;
                }
            }
        }
    }
    products
}

/// What an amount of 1 adds to a hidden neuron's sum in another position.
fn hidden_shift(gene: &Gene, case: &Case) -> f32 {
    let shift = |&(place, share): &(Place, f32)| match place {
        Place::BoardWeight { input, .. } if case.inputs.board.contains(&(input as u16)) => share,
        Place::BoardThreshold(_) => -share,
        _ => 0.0,
    };
    gene.edits.iter().map(shift).sum()
}

/// The choice that an output's gene reaches in another position, and what an amount of 1 adds to its drive.
fn output_effect(network: &Network, gene: &Gene, case: &Case) -> Option<(usize, f32)> {
    let (output, direction) = gene.output.as_ref()?;
    let choice = case.choice_for(*output)?;
    let steepness = network.steepnesses[*output];
    let effect = match gene.part {
        Part::Weights => steepness * direction.dot(&case.hidden),
        Part::Threshold => -steepness,
        Part::Steepness => case.drives[choice] / steepness,
    };
    Some((choice, effect))
}
