from autograder.spec import Question, QuestionGenerator, Rng
from autograder.specs.shared.questions import (
    balance_options,
    build_choice,
    draw_distinct,
    draw_signed,
    draw_value,
)


@QuestionGenerator
def diagnose_errors(rng: Rng) -> Question:
    noise = draw_value(rng, 2, 3, 4, 5, 10, 20)
    outcomes = {
        "It underfits: it needs better features.": (4, 4.2, "both errors are far above the noise"),
        "It overfits: more data would help.": (0.2, 4, "only the validation error is high"),
        "It is about as good as any model can be.": (1, 1.1, "both errors are close to the noise"),
        "Validation data has leaked into training.": (
            0.1,
            0.1,
            "the validation error is far below the noise",
        ),
    }
    answer = draw_value(rng, *outcomes)
    training_ratio, validation_ratio, condition = outcomes[answer]
    return build_choice(
        f"Each target holds unpredictable noise of typical size ${noise}$. A model's typical error "
        f"is ${noise * training_ratio:g}$ on the training set and "
        f"${noise * validation_ratio:g}$ on "
        "a large validation set. What is the most likely diagnosis?",
        {option: f"That is likely if {outcome[2]}." for option, outcome in outcomes.items()},
        answer,
        f"Here {condition}. On data that is really new, no model can beat the noise.",
    )


@QuestionGenerator
@balance_options
def report_honest_error(rng: Rng) -> Question | None:
    training = sorted(draw_distinct(rng, 5, 14, 4), reverse=True)
    errors = draw_distinct(rng, 15, 29, 8)
    validation, test = errors[:4], errors[4:]
    index = validation.index(min(validation))
    if index == 3:
        return None
    return Question(
        f"Four models have, in the same order, the training errors ${training}$, the validation "
        f"errors ${validation}$ and the test errors ${test}$. You choose one model in the proper "
        "way. Which error do you report as its expected error on new data?",
        answer=test[index],
        wrong={
            **dict.fromkeys(
                test[:index] + test[index + 1 :], "The validation error chooses another model."
            ),
            test[3]: "That model has the lowest training error, but the validation error chooses.",
            min(test): "Choosing by the test error makes it too optimistic.",
            validation[index]: "That error was selected for being lowest, so it is too optimistic.",
            training[index]: "The training error says how well the model remembers.",
        },
        explanation=f"Choose by the lowest validation error, {validation[index]}, and report that "
        "model's test error.",
    )


@QuestionGenerator
@balance_options
def take_penalized_step(rng: Rng) -> Question:
    w, slope = draw_signed(rng, 2, 4, 5, 10), draw_signed(rng, 2, 4, 6)
    alpha, penalty = 0.1, draw_value(rng, 0.5, 2, 3)
    return Question(
        rf"A cost is an error term plus the penalty $\frac{{\lambda}}{{2}} w^2$, with "
        rf"$\lambda = {penalty}$. At $w = {w}$, the error term alone has the slope "
        rf"${slope}$. What is "
        f"$w$ after one step of gradient descent with the learning rate ${alpha}$?",
        answer=w - alpha * (slope + penalty * w),
        wrong={
            w - alpha * slope: "That leaves out the slope of the penalty.",
            w - alpha * (slope - penalty * w): "The penalty pulls towards zero, not away from it.",
            w - alpha * (slope + penalty * w / 2): "The half cancels the 2 from the square.",
            w
            - alpha * (slope + 2 * penalty * w): "The 2 from the square is cancelled by the half.",
            w
            - alpha * slope
            - penalty * w: "The learning rate applies to the penalty's slope too.",
            w - alpha * penalty * w: "That leaves out the slope of the error term.",
        },
        explanation=rf"The penalty adds $\lambda w = {penalty * w:g}$ to the slope.",
    )


@QuestionGenerator
@balance_options
def select_early_stopping_model(rng: Rng) -> Question | None:
    errors, limit = draw_distinct(rng, 10, 24, 8), draw_value(rng, 2, 3)
    errors[0] = draw_value(rng, 25, 28, 30)
    best_index = 0
    for index, error in enumerate(errors):
        if error < errors[best_index]:
            best_index = index
        if index - best_index == limit:
            break
    else:
        return None
    return Question(
        f"The validation errors after epochs 1, 2, 3, ... would be ${errors}$. Training stops once "
        f"${limit}$ epochs in a row have failed to beat the lowest error so far, and the "
        f"best model "
        "seen is kept. From which epoch is that model?",
        answer=best_index + 1,
        wrong={
            **{
                epoch + 1: "A later epoch, before the stop, is better."
                for epoch in range(best_index)
            },
            **{
                epoch + 1: "Training stops before that epoch."
                for epoch in range(index + 1, 8)
                if errors[epoch] < errors[best_index]
            },
            best_index + 2: "That is the first epoch that fails to improve on the best.",
            index + 1: "Training stops there, but the best model is kept, not the last.",
            **({8: "Training stops before that epoch."} if index < 7 else {}),
        },
        explanation=f"Training stops after epoch {index + 1}, and the lowest error until then is "
        f"{errors[best_index]}.",
    )


@QuestionGenerator
def count_leaked_rows(rng: Rng) -> Question:
    patients, count = draw_distinct(rng, 1, 9, 7), draw_value(rng, 1, 2, 3, 4)
    training = patients[:4] + [draw_value(rng, *patients[:4]) for _ in range(2)]
    validation = [draw_value(rng, *patients[4:]) for _ in range(count)]
    validation += [draw_value(rng, *patients[:4]) for _ in range(5 - count)]
    return build_choice(
        "A model is meant for new patients. Each row of its data is one visit. The training rows "
        f"belong to the patients ${sorted(training)}$, and the validation rows to the patients "
        f"${sorted(validation)}$. How many validation rows are a fair test of it?",
        {
            option: "Every row of a patient who is absent from training is fair, repeated or not."
            if option < count
            else "A new visit of a patient who is in the training set is not a new patient."
            for option in (1, 2, 3, 4)
        },
        count,
        "Only the rows of patients with no training row are as new as future data.",
    )


@QuestionGenerator
@balance_options
def predict_with_large_penalty(rng: Rng) -> Question:
    weight, bias = draw_signed(rng, 2, 3, 4), draw_signed(rng, 1, 5, 10, 20)
    x = draw_value(rng, 5, 6, 10)
    targets = [weight * size + bias for size in (1, 2, 3)]
    return Question(
        f"A line $wx + b$ is fitted to the targets ${targets}$ at $x = [1, 2, 3]$. The cost is the "
        r"mean squared error plus $\lambda w^2$, and $\lambda$ is enormous. About what does "
        r"the line "
        f"predict at $x = {x}$?",
        answer=targets[1],
        wrong={
            0: "The bias is not penalised, so it is free to fit the targets.",
            weight * x + bias: "That is the prediction with no penalty.",
            bias: "That is the bias of the unpenalised line. With $w$ near 0, the best bias "
            "changes.",
            targets[2]: "A flat line fits all the targets, not just the nearest.",
            weight * x: "The penalty removes the weight, not the bias.",
        },
        explanation="The penalty forces $w$ to about 0, and the best constant is the mean target.",
    )
