from autograder.spec import Question, QuestionGenerator, Rng
from autograder.specs.shared.questions import (
    balance_options,
    build_choice,
    draw_distinct,
    draw_signed,
    draw_value,
)


@QuestionGenerator
@balance_options
def count_training_steps(rng: Rng) -> Question:
    batch_size, epoch_count = draw_value(rng, 8, 10, 20, 30), draw_value(rng, 2, 3, 5, 10)
    full_count = draw_value(rng, 2, 3, 4, 5, 6)
    remainder = draw_value(rng, 2, 3, 4, 5)
    sample_count = batch_size * full_count + remainder
    return Question(
        f"Mini-batch descent runs on ${sample_count}$ samples with the batch size ${batch_size}$ "
        f"for ${epoch_count}$ epochs. Every epoch uses each sample once, so its last batch may be "
        "shorter. How many times are the weights updated?",
        answer=(full_count + 1) * epoch_count,
        wrong={
            full_count * epoch_count: "The short last batch gets a step too.",
            full_count + 1: "That is the number of steps in one epoch.",
            epoch_count: "One step for each epoch is full-batch descent.",
            sample_count * epoch_count: "One step for each sample means a batch size of 1.",
            batch_size * epoch_count: "That uses the size of a batch as the number of batches.",
            (full_count + remainder) * epoch_count: "The remaining samples form a single batch.",
        },
        explanation=f"An epoch has {full_count} full batches and a short one, with a step each.",
    )


@QuestionGenerator
@balance_options
def standardize_new_input(rng: Rng) -> Question:
    mean, new_mean = (10 * value for value in draw_distinct(rng, 3, 9, 2))
    spread, new_spread = draw_value(rng, (5, 10), (10, 5), (10, 20), (20, 10), (5, 20), (20, 5))
    x = new_mean + draw_signed(rng, 5, 10)
    return Question(
        f"A model was trained on a standardised feature whose raw values had the mean ${mean}$ and "
        f"the standard deviation ${spread}$. In a new batch, these are ${new_mean}$ and "
        f"${new_spread}$. One new sample has the raw value ${x}$. What should the model be given?",
        answer=(x - mean) / spread,
        wrong={
            (x - new_mean) / new_spread: "The weights were learnt with the training statistics.",
            (x - new_mean) / spread: "The mean must come from the training data too.",
            (x - mean) / new_spread: "The standard deviation must come from the training data too.",
            x - mean: "That is centred, but not divided by the standard deviation.",
            (mean - x) / spread: "The mean is subtracted from the value, not the value from it.",
        },
        explanation=f"The training statistics are part of the model: $({x} - {mean}) / {spread}$.",
    )


@QuestionGenerator
def change_feature_unit(rng: Rng) -> Question:
    weight, slope = (10 * value for value in draw_distinct(rng, 2, 9, 2))
    factor = draw_value(rng, 2, 10)
    is_multiplied, is_weight_first = rng.random(2) < 0.5
    scale = factor if is_multiplied else 1 / factor
    order = 1 if is_weight_first else -1
    weight_reason = "Weight times feature must stay the same, so they change in opposite ways."
    return Question(
        f"In a linear model, a weight is ${weight}$ and the cost's slope for it is ${slope}$. Its "
        f"feature is {'multiplied' if is_multiplied else 'divided'} by ${factor}$, and the weight "
        "is changed so that all predictions stay the same. What is "
        f"({', '.join(['weight', 'slope'][::order])}) now?",
        answer=(weight / scale, slope * scale)[::order],
        wrong={
            (weight / scale, slope / scale)[::order]: "The slope scales with the feature.",
            (weight * scale, slope * scale)[::order]: weight_reason,
            (weight * scale, slope / scale)[::order]: weight_reason,
        },
        explanation="The weight makes up for the feature. The slope is the mean of error times "
        "feature, and the errors are unchanged, so it scales with the feature.",
    )


@QuestionGenerator
def infer_batch_shape(rng: Rng) -> Question:
    feature_count, batch_size = draw_distinct(rng, 3, 9, 2)
    sample_count = draw_value(rng, 20, 40, 50, 90)
    outcomes = {
        f"`({batch_size},)`": (
            "one number for each sample of the batch",
            ["X[rows] @ w", "X[rows].mean(axis=1)"],
        ),
        f"`({feature_count},)`": (
            "one number for each feature",
            ["X[rows].T @ y[rows]", "X[rows].mean(axis=0)"],
        ),
        f"`({sample_count},)`": (
            "one number for each of all the samples",
            ["X @ w - y", "X.std(axis=1)"],
        ),
        f"`({batch_size}, {feature_count})`": (
            "a number for each entry of the batch",
            ["X[rows] * w", "X[rows] - X.mean(axis=0)"],
        ),
    }
    answer = draw_value(rng, *outcomes)
    meaning, expressions = outcomes[answer]
    return build_choice(
        f"`X` has a row for each of ${sample_count}$ samples and a column for each of "
        f"${feature_count}$ features. The 1-D arrays `y`, `w` and `rows` hold the targets, the "
        f"weights and ${batch_size}$ row numbers. What is the shape of "
        f"`{draw_value(rng, *expressions)}`?",
        {shape: f"That would be {content}." for shape, (content, _) in outcomes.items()},
        answer,
        f"The result has {meaning}.",
    )


@QuestionGenerator
@balance_options
def infer_batch_slope(rng: Rng) -> Question:
    first_size, second_size = draw_value(
        rng, (10, 20), (20, 10), (8, 2), (2, 8), (30, 10), (10, 30)
    )
    slope = draw_signed(rng, 3, 4, 6, 8, 12)
    ratio = first_size / second_size
    return Question(
        "A weight is at the minimum of the mean cost over all samples. They are split into two "
        f"batches. The mean cost of the batch of ${first_size}$ has the slope ${slope}$ there. "
        f"What is the slope of the mean cost of the other batch, of ${second_size}$?",
        answer=-slope * ratio,
        wrong={
            0: "Only the mean over all samples has zero slope, not each batch.",
            slope: "Then the slope over all samples would not be zero.",
            -slope: "That would cancel only if the batches had the same size.",
            -slope / ratio: "The smaller batch needs the steeper slope to cancel the other.",
            slope * ratio: "The two batches must pull in opposite directions.",
            -slope * first_size: "That is the sum of its samples' slopes, not their mean.",
        },
        explanation=f"All samples' slopes add up to 0, so the other {second_size} add up to "
        f"${-slope * first_size}$.",
    )


@QuestionGenerator
@balance_options
def interpret_standardized_weight(rng: Rng) -> Question:
    mean, spread = draw_value(rng, 20, 30, 50), draw_value(rng, 2, 4, 5, 10)
    weight, increase = draw_signed(rng, 2, 3, 6, 8), spread * draw_value(rng, 2, 3, 4)
    return Question(
        f"A feature is standardised with the mean ${mean}$ and the standard deviation ${spread}$. "
        f"A linear model gives the standardised feature the weight ${weight}$. By how much does "
        f"the prediction change if the raw feature rises by ${increase}$?",
        answer=weight * increase / spread,
        wrong={
            weight * increase: "The weight applies to standard deviations, not to raw units.",
            weight * increase * spread: "Standardising divides by the standard deviation.",
            weight * (increase - mean) / spread: "The mean cancels in a difference of two values.",
            weight / spread: "That is the change for one raw unit.",
            weight: "That is the change for one standard deviation.",
        },
        explanation=f"The rise is {increase // spread} standard deviations, each worth ${weight}$.",
    )
