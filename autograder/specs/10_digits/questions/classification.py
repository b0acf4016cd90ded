from autograder.spec import Question, QuestionGenerator, Rng
from autograder.specs.shared.questions import (
    balance_options,
    build_choice,
    draw_distinct,
    draw_signed,
    draw_value,
)


@QuestionGenerator
def transform_softmax_scores(rng: Rng) -> Question:
    odds, k = draw_distinct(rng, 2, 6, 2)
    outcomes = [
        (f"{odds}/{odds + 1}", rf"$\ln {k}$ is added to both scores", "stays the same"),
        (
            f"{odds * k}/{odds * k + 1}",
            rf"$\ln {k}$ is added to the first score",
            f"is multiplied by {k}",
        ),
        (f"{odds**2}/{odds**2 + 1}", "both scores are doubled", "is squared"),
        (f"1/{odds + 1}", "both scores change sign", "is inverted"),
    ]
    answer, change, effect = draw_value(rng, *outcomes)
    return build_choice(
        "Softmax makes each class's probability proportional to $e^z$, where $z$ is its score. Of "
        f"two classes, the first has the probability {odds}/{odds + 1}. What is its probability "
        f"after {change}?",
        {value: f"That is the result if {cause}." for value, cause, _ in outcomes},
        answer,
        f"The ratio of the two exponentials was {odds}, and it {effect}.",
    )


@QuestionGenerator
@balance_options
def compute_score_slope(rng: Rng) -> Question:
    tenths = draw_value(rng, (1, 2, 7), (1, 3, 6), (2, 2, 6), (1, 1, 8), (3, 3, 4))
    probabilities = (rng.permutation(tenths) / 10).tolist()
    label, other_label = draw_distinct(rng, 0, 2, 2)
    index, batch_size = draw_value(rng, label, other_label), draw_value(rng, 2, 5, 10)
    probability, target = probabilities[index], int(index == label)
    error = probability - target
    return Question(
        "For one image, the cross-entropy's slopes for the scores are the probabilities minus the "
        f"one-hot label. The cost is the mean over ${batch_size}$ images. One has the label "
        f"${label}$, "
        f"and classes 0, 1, 2 get ${probabilities}$. What is the cost's slope for its score of "
        f"class ${index}$?",
        answer=error / batch_size,
        wrong={
            error: "The mean divides each image's slopes by the batch size.",
            -error / batch_size: "That is the direction in which the score should move.",
            (probability - 1 + target) / batch_size: "The 1 is subtracted for the true class only.",
            probability
            - 1
            + target: "Only the true class has the 1, and the mean divides the slope.",
            error * batch_size: "The mean divides by the batch size.",
            error / batch_size**2: "The batch size enters only once.",
        },
        explanation=f"It is $({probability} - {target}) / {batch_size}$.",
    )


@QuestionGenerator
def infer_gradient_shape(rng: Rng) -> Question:
    image_count, input_count, hidden_count, class_count = (
        5 * size for size in draw_distinct(rng, 2, 12, 4)
    )
    shapes = {
        "W1": (input_count, hidden_count),
        "W2": (hidden_count, class_count),
        "H": (image_count, hidden_count),
        "Z": (image_count, class_count),
    }
    name = draw_value(rng, *shapes)
    return build_choice(
        f"A network computes `H = tanh(X @ W1 + b1)` and `Z = H @ W2 + b2`. `X` has one row "
        f"for each "
        f"of ${image_count}$ images of ${input_count}$ pixels. There are ${hidden_count}$ hidden "
        f"neurons and ${class_count}$ classes. What is the shape of the cost's gradient for "
        f"`{name}`?",
        {
            shape: f"That is the shape of the gradient for `{array}`."
            for array, shape in shapes.items()
        },
        shapes[name],
        f"A gradient has one slope for each entry, so it has the shape of `{name}`.",
    )


@QuestionGenerator
@balance_options
def count_added_parameters(rng: Rng) -> Question:
    input_count, hidden_count = draw_value(rng, 20, 30, 50), draw_value(rng, 4, 6, 8)
    class_count, added_count = draw_value(rng, 3, 5, 10), draw_value(rng, 2, 3, 5)
    neuron_size = input_count + 1 + class_count
    return Question(
        f"A fully connected network has ${input_count}$ inputs, one hidden layer of "
        f"${hidden_count}$ neurons, and ${class_count}$ output neurons. Every neuron has a bias. "
        f"How many parameters does it gain with ${added_count}$ more hidden neurons?",
        answer=added_count * neuron_size,
        wrong={
            added_count * (neuron_size - 1): "Each new neuron has a bias too.",
            added_count * (input_count + 1): "Each output needs a weight for each new neuron too.",
            added_count * input_count: "That leaves out the biases and the weights to the outputs.",
            added_count * (neuron_size + class_count): "The outputs gain weights, but no biases.",
            added_count * (neuron_size + hidden_count): "Neurons of one layer are not connected.",
            added_count
            * input_count
            * class_count: "The weights in and out add, and do not multiply.",
        },
        explanation=f"Each brings {input_count} weights in, a bias and {class_count} weights out.",
    )


@QuestionGenerator
@balance_options
def read_confusion_matrix(rng: Rng) -> Question | None:
    row_sum, column_sum = (draw_value(rng, 10, 20, 25, 40, 50) for _ in range(2))
    hit_count = int(rng.integers(4, min(row_sum, column_sum)))
    other_count = 100 - row_sum - column_sum + hit_count
    if row_sum == column_sum:
        return None
    rows = [[hit_count, row_sum - hit_count], [column_sum - hit_count, other_count]]
    subject, total, other_total = draw_value(
        rng,
        ("truly are of class 0", row_sum, column_sum),
        ("are predicted as class 0", column_sum, row_sum),
    )
    percentage = 100 * hit_count / total
    return Question(
        "A confusion matrix has a row for each true class and a column for each predicted class. "
        f"Row 0 is ${rows[0]}$ and row 1 is ${rows[1]}$. Of the images that {subject}, what "
        "percentage is classified correctly?",
        answer=percentage,
        wrong={
            100 * hit_count / other_total: "That mixes up the row with the column.",
            hit_count + other_count: "That is the accuracy over all images.",
            hit_count: "That divides by all images, not only by those in question.",
            100 - percentage: "That is the percentage that is classified wrongly.",
            100 - total + hit_count: "That takes their mistakes as a share of all images.",
        },
        explanation=f"There are {total} such images, and {hit_count} of them are on the diagonal.",
    )


@QuestionGenerator
@balance_options
def backpropagate_through_layer(rng: Rng) -> Question:
    inputs, weight = draw_distinct(rng, 2, 6, 2), draw_signed(rng, 2, 3, 5)
    slopes = [draw_signed(rng, 1, 2, 3, 4) for _ in inputs]
    weight_slope = inputs[0] * slopes[0] + inputs[1] * slopes[1]
    name, slope, other_slope, local_slope = draw_value(
        rng, ("w", weight_slope, sum(slopes), "its input"), ("b", sum(slopes), weight_slope, "1")
    )
    return Question(
        f"A layer computes $z = aw + b$ with $w = {weight}$, for a batch of two images "
        f"whose inputs "
        f"$a$ are ${inputs}$. The slopes of the batch's cost for their two outputs $z$ are "
        f"${slopes}$. What is the slope of that cost for ${name}$?",
        answer=slope,
        wrong={
            other_slope: "That is the slope for the other parameter.",
            slope / 2: "Any mean is part of the given slopes already, so the shares add.",
            weight
            * sum(slopes): "The weight is the local slope for the input, not for a parameter.",
            sum(inputs) * sum(slopes): "An image's slope never meets the other image's input.",
            slopes[0] * (inputs[0] if name == "w" else 1): "The second image adds a share too.",
        },
        explanation=f"Each image contributes its slope times {local_slope}, and the shares add.",
    )
