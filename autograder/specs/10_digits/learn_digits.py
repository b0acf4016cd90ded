from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng
from autograder.specs.shared.rules import named_by_rule
from gdutils.rules import digits as rules
from gdutils.standins.digits import TO_LEARN, TO_READ, make_classifier, readings


def generate_cases(rng: Rng) -> Iterator[Call]:
    # Training takes the same course for every seed, so a second case would show nothing more.
    seed, order_seed = rng.integers(2**31), rng.integers(2**32)
    yield Call(seed=seed, classify=Given(make_classifier, seed=seed, order_seed=order_seed))


exercise = Exercise(
    cases=generate_cases,
    draw_twice=False,
    hints=[
        "Section 6 has a recipe: run some epochs, each with a new shuffle of the row numbers.",
        "`network_epoch` returns the new parameters, so store them for the next epoch. Pass it "
        "`network_gradient`, without brackets.",
        "If you fall just short, take more epochs. If you are far off, try a rate nearer to 1.",
    ],
    needs=["softmax", "score_gradient", "network_forward", "network_backward", "network_epoch"],
    call=readings,
    metered=["classify"],
    shows=f"learn_digits(X, y, params)\n  ({TO_LEARN} images in X; the network then reads "
    f"{TO_READ} others)",
    rule=rules.reads_enough,
    fresh_rule=rules.has_learnt,
    mistakes=[
        Mistake(
            rules.GUESSING_CODE,
            "Your network labels every image just as the untrained one does, which is no better "
            "than guessing. Either what an epoch returns is not kept, or the rate is tiny.",
            {"params = network_epoch": "network_epoch"},
        ),
        Mistake(
            rules.GUESSING_CODE,
            "You shuffle the labels but not the images, so your network learns nothing. Keep each "
            "image with its own label: `order` already shuffles both.",
            {"network_epoch(X, y,": "network_epoch(X, y[order],"},
        ),
        named_by_rule(
            rules.ONE_LABEL, {"    for _": "    params = [0 * p for p in params]\n    for _"}
        ),
        named_by_rule(
            rules.WRONG_SHAPES, {"return params": "return network_forward(X, params)[1].argmax(1)"}
        ),
    ],
)
