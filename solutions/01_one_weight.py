# %% [markdown]
# # Lab 1: Predict, compare, learn
#
# What does it mean to say that a machine *learns*? Less than you might fear. It makes a guess,
# finds out how wrong the guess was, and changes a number so that the next guess is better. A large
# neural network does that with billions of numbers. In this lab you do it with one, so that you can
# follow every step on paper.
#
# **By the end you can**
#
# - say what an *error* is, and why we square it;
# - make a program learn by trial and error, and say what that costs;
# - work out which way to change a weight, and how far, without trying;
# - explain a *derivative* as a sensitivity, and use it for **gradient descent**.
#
# **You need** Python functions, `if`, loops and lists, and school algebra. No calculus. Allow 60 to
# 90 minutes.
#
# **How it works.** Run each cell with Shift+Enter, from the top down. In an exercise, put your code
# in place of `raise NotImplementedError()`, run the cell, and run the `check` below it. A check
# that fails tells you what it thinks went wrong, and you may try as often as you like. If you are
# stuck, run `hint("name_of_the_exercise")` in a new cell. Grading uses new numbers of the same
# kinds as the checks, so write functions that work from their arguments, and do not round results.
#
# At each **Predict**, settle on one answer, and then click it (or reach it with Tab and press
# Enter) to see whether it holds. Predictions carry no points.

# %% setup="imports"
from gdutils import check, hint, needs

# %%
from gdutils.plots.one_weight import (
    as_number,
    for_arrays_too,
    plt_bowl,
    plt_bowl_steps,
    plt_deltas,
    plt_error_measures,
    plt_learning,
    plt_predictions,
)

# %% [markdown]
# ## 1. What is an error?
#
# You water a seedling with 0.5 litres, and it grows by 0.8 centimetres. You would like a program
# that predicts growth from water. Here is the simplest one that could work:
#
# $$\text{prediction} = \text{weight} \times x$$
#
# The *input* $x$ is what we know beforehand: the water, 0.5. The *goal* is what really happened:
# the growth, 0.8. The **weight** is a knob that sets how strongly the input affects the prediction.
# We do not know where to set it, so we guess 0.5, and predict $0.5 \times 0.5 = 0.25$.
#
# That is wrong, and "wrong" is of little use to a program. It needs to know *how* wrong. So we
# subtract, and call the difference **delta**:
#
# $$\text{delta} = \text{prediction} - \text{goal}$$
#
# **Predict.** What does a positive delta tell you?
#
# <details><summary>The prediction is a good one.</summary>
#
# > **Not so.** Positive does not mean good here. The best delta is zero, and a delta of 5 is as bad
# > a miss as one of $-5$.
# </details>
# <details><summary>The prediction is too high.</summary>
#
# > **Right.** Delta is the prediction minus the goal, so it is positive when the prediction is the
# > larger of the two.
# </details>
# <details><summary>The prediction needs to go up.</summary>
#
# > **Not so.** That would hold for the goal minus the prediction. We subtract the other way round,
# > so delta is the excess, not the shortfall.
# </details>
#
# ### Exercise: `find_delta` (1 point)
#
# `weight`, `x` and `goal` are numbers, here and all through the lab, and any of them may be
# negative or zero. Return delta, with its sign.
#
# *Example.* `find_delta(0.5, 0.5, 0.8)` gives `-0.55`, because $0.25 - 0.8 = -0.55$.
#
# Computers store decimals only approximately, so you will sometimes see `0.30250000000000005`
# where you expect `0.3025`. The checks allow for that.


# %% exercise="find_delta" points=1
def find_delta(weight, x, goal):
    """How far the prediction is above the goal. Negative if it is below."""
    # BEGIN SOLUTION
    prediction = weight * x
    return prediction - goal
    # END SOLUTION


# %%
with needs("find_delta"):
    guesses = [0.5, 1.0, 1.6, 2.2, 2.7]
    plt_deltas(guesses, [find_delta(guess, 0.5, 0.8) for guess in guesses], goal=0.8)

# %% [markdown]
# Each dot is the prediction of one weight, and the number beside it is your delta. A positive
# delta means "too high", a negative one "too low", and zero is a hit. The weight 1.6 is perfect.
#
# You could have found that by dividing 0.8 by 0.5. But with many weights tangled together there is
# usually no such shortcut, so we look for a method that does without it. Knowing the answer lets us
# see whether the method works.
#
# ## 2. Misses must not cancel
#
# Sooner or later we shall want one score for many predictions. Suppose that one is 1 too high, and
# the next is 1 too low. The deltas add up to 0, a perfect score for two misses! We need a measure
# that is zero for a hit and *positive* for any miss. Such a measure is called an **error**. There
# are two natural ones: drop delta's sign, or multiply delta by itself.
#
# $$\text{absolute error} = |\,\text{delta}\,|$$
#
# $$\text{squared error} = \text{delta}^2$$
#
# The bars mean "the size of, without the sign", so $|-3| = 3$. In Python, that is `abs(-3)`.
#
# ### Exercise: `absolute_error` (1 point)
#
# Return the absolute error of the prediction. Work delta out afresh in each exercise, so that a
# slip in one answer cannot spoil another.
#
# *Example.* `absolute_error(0.5, 0.5, 0.8)` gives `0.55`.


# %% exercise="absolute_error" points=1
def absolute_error(weight, x, goal):
    """The size of the miss, without its sign."""
    # BEGIN SOLUTION
    delta = weight * x - goal
    return abs(delta)
    # END SOLUTION


# %% [markdown]
# **Predict.** Two forecasters make four predictions each. Steady misses by 1 every time. Erratic
# hits three times, and then misses by 4. Whom does the squared error prefer, added up over the
# four?
#
# <details><summary>Steady, who never hits.</summary>
#
# > **Right.** Steady's squares add up to $1 + 1 + 1 + 1 = 4$, and Erratic's to
# > $0 + 0 + 0 + 16 = 16$.
# </details>
# <details><summary>Erratic, who hits three times.</summary>
#
# > **Not so.** An error measures how large the misses are, not how many. That one miss of 4 counts
# > as 16.
# </details>
# <details><summary>Neither: both miss by 4 in all.</summary>
#
# > **Not so.** That is the verdict of the absolute error. Here each miss is squared *before* we add
# > them up.
# </details>
#
# ### Exercise: `squared_error` (1 point)
#
# Return the squared error of the prediction.
#
# *Example.* `squared_error(0.5, 0.5, 0.8)` gives `0.3025`, because $(-0.55)^2 = 0.3025$.


# %% exercise="squared_error" points=1
def squared_error(weight, x, goal):
    """The square of the miss."""
    # BEGIN SOLUTION
    delta = weight * x - goal
    return delta**2
    # END SOLUTION


# %%
with needs("absolute_error", "squared_error"):
    # With an input of 1 and a goal of 0, the weight is the miss.
    for who, misses in (("Steady", [1, -1, 1, -1]), ("Erratic", [0, 0, 0, 4])):
        sizes = sum(absolute_error(miss, 1, 0) for miss in misses)
        squares = sum(squared_error(miss, 1, 0) for miss in misses)
        print(f"{who:7} totals: delta {sum(misses)}, absolute {sizes}, squared {squares}")
    plt_error_measures(absolute_error, squared_error)

# %% [markdown]
# Adding up deltas calls Steady perfect, though Steady never hit once. The absolute error calls it a
# draw, 4 to 4. The squared error prefers Steady, 4 to 16, and the picture shows why: squaring
# shrinks misses below 1 and magnifies those above. **Large misses count for more.** That is often
# what we want. The squared error also has a gently rounded bottom in place of a sharp corner, which
# will help us later. From now on, "the error" means the squared error.
#
# Now we can say what learning is: **changing the weight to make the error smaller.**
#
# ### Written question (2 points)
#
# A friend has two quicker ways to get the seedling's error down to zero. One is to change the goal
# from 0.8 to 0.25. The other is to multiply the error formula by 0. In two to four sentences, say
# what is wrong with each, and why changing the weight is different. (Double-click the next cell to
# write in it.)

# %% [markdown] question="why_only_the_weight" points=2
# The input and the goal are facts that we observed: if we change them, the program fits a seedling
# that does not exist. The error formula is our measuring stick: multiplied by 0, it reports no
# error while the prediction is as wrong as before. The weight is the only part that belongs to the
# predictor, so only a change to it improves the predictions that we make for the next seedling.
#
# **Marking guide.** "That is cheating" alone earns nothing.
#
# - (1) You say that the goal records what happened, so a fit to altered data tells us nothing about
#   the world.
# - (1) You say that altering the error formula only hides the miss, whereas altering the weight
#   changes the prediction itself.

# %% [markdown]
# ## 3. Hot and cold
#
# Which way should the weight go? In the children's game you take a step, and someone calls "hotter"
# or "colder". We can play it too: try the weight a little higher, try it a little lower, and keep
# whatever gives the smallest error.
#
# For this your function needs a way to ask for errors, so we hand it *another function*. In Python
# a function can be an argument like any other. If the argument is called `error_at`, then
# `error_at(0.3)` gives the error at the weight 0.3. The input and the goal are built into it.
#
# **Predict.** Take a new case: the weight is 0.1, the input 8.5 and the goal 1. With a step of
# 0.01, which way is hotter?
#
# <details><summary>Down: a smaller weight makes a smaller error.</summary>
#
# > **Not so.** It is the miss that should be small, not the weight. The prediction, 0.85, is
# > already too low.
# </details>
# <details><summary>Neither: so small a step changes nothing.</summary>
#
# > **Not so.** The input magnifies it. A step of 0.01 moves the prediction by 0.085, over half of
# > the miss.
# </details>
# <details><summary>Up: the prediction is too low.</summary>
#
# > **Right.** The prediction is $0.1 \times 8.5 = 0.85$, and a larger weight brings it nearer to 1.
# </details>
#
# ### Exercise: `hot_and_cold_step` (2 points)
#
# There are three candidates: `weight`, `weight + step` and `weight - step`, where `step` is a
# positive number. Return the **candidate** for which `error_at` gives the lowest error. If several
# share the lowest, return the first of them in that order: staying, then up, then down. The check
# passes in made-up errors of its own, on which both directions may be better than staying.
#
# *Example.* With `weight` 2 and `step` 0.5, suppose that the errors at 2, 2.5 and 1.5 are 6, 4
# and 1. Return `1.5`.


# %% exercise="hot_and_cold_step" points=2
def hot_and_cold_step(weight, step, error_at):
    """The best of three weights: this one, one step up, and one step down."""
    # BEGIN SOLUTION
    best, lowest = weight, error_at(weight)
    for candidate in (weight + step, weight - step):
        error = error_at(candidate)
        if error < lowest:
            best, lowest = candidate, error
    return best
    # END SOLUTION


# %%
@for_arrays_too
def new_case_error(weight):
    return as_number(squared_error(weight, 8.5, 1))


with needs("squared_error", "hot_and_cold_step"):
    for tried in (0.09, 0.1, 0.11):
        print(f"weight {tried:.2f}: error {new_case_error(tried):.6f}")
    print(f"Your choice: {as_number(hot_and_cold_step(0.1, 0.01, new_case_error)):.2f}")
    plt_bowl(new_case_error, [0.09, 0.1, 0.11])

# %% [markdown]
# The prediction, 0.85, was too low, so up is hotter: the error falls from 0.0225 to 0.004225. The
# curve shows the error for *every* weight. It is shaped like a **bowl**, and learning means getting
# to the bottom. We can see the whole bowl, but your function knows only the three dots.
#
# One step is not enough, so we repeat it until it no longer moves.
#
# **Predict.** Back to the seedling, whose best weight is 1.6. From 0.5, where does the search end
# with steps of 0.25?
#
# <details><summary>At 1.6, the bottom of the bowl.</summary>
#
# > **Not so.** From 0.5, steps of 0.25 can land only on 0.75, 1, 1.25, 1.5, 1.75 and so on. The
# > bottom is not among them.
# </details>
# <details><summary>At 1.5, a little short.</summary>
#
# > **Right.** From 1.5, both neighbours, 1.25 and 1.75, are further from 1.6. So staying wins.
# </details>
# <details><summary>Nowhere: it hops between 1.5 and 1.75.</summary>
#
# > **Not so.** It would if it had to move. But staying is a candidate too, and it never moves to a
# > higher error.
# </details>
#
# ### Exercise: `hot_and_cold_search` (2 points)
#
# `move` is a function: `move(weight)` gives the next weight, or the very same weight if there is
# nowhere better to go. Start at `weight`, and keep moving. Stop when `move` gives back the weight
# that you passed to it, or when you have made `max_moves` moves (1 or more). Return a list of the
# weights visited, beginning with the starting one. Staying put is not a move, and adds nothing to
# the list.
#
# *Example.* Suppose that `move` takes 2 to 3, 3 to 4, and 4 to 4. Starting at 2, return `[2, 3, 4]`
# if `max_moves` is 10, and `[2, 3]` if it is 1. Starting at 4, return `[4]`.


# %% exercise="hot_and_cold_search" points=2
def hot_and_cold_search(weight, max_moves, move):
    """The list of weights visited, from the start until the search stops."""
    # BEGIN SOLUTION
    weights = [weight]
    for _ in range(max_moves):
        new_weight = move(weight)
        if new_weight == weight:
            break
        weight = new_weight
        weights.append(weight)
    return weights
    # END SOLUTION


# %%
@for_arrays_too
def seedling_error(weight):
    return as_number(squared_error(weight, 0.5, 0.8))


def long_move(weight):
    return as_number(hot_and_cold_step(weight, 0.25, seedling_error))


def short_move(weight):
    return as_number(hot_and_cold_step(weight, 0.002, seedling_error))


with needs("squared_error", "hot_and_cold_step", "hot_and_cold_search"):
    coarse = list(hot_and_cold_search(0.5, 5000, long_move))
    fine = list(hot_and_cold_search(0.5, 5000, short_move))
    print(f"Steps of 0.25:  {len(coarse) - 1:4} moves, ending at {coarse[-1]:.3f}")
    print(f"Steps of 0.002: {len(fine) - 1:4} moves, ending at {fine[-1]:.3f}")
    plt_learning(seedling_error, coarse)

# %% [markdown]
# Your program has learnt something! But the method has two faults.
#
# - **The step is fixed.** Long steps (in the picture) get stuck at 1.5, because the next stop,
#   1.75, is further from 1.6. Short steps get there, but need 550 moves.
# - **It is costly.** Each look at three candidates takes three predictions, some 1,650 in all. With
#   a million weights, we would have to try each of them up and down.
#
# ## 4. Direction and amount
#
# We have been throwing information away. Delta's sign says whether the prediction is too high or
# too low, and its size says by how much. So one prediction can give both a direction and an amount:
#
# $$\text{new weight} = \text{weight} - \text{delta} \times x$$
#
# We subtract, because a prediction that is too high has to come down. But why multiply by the
# input? It does three jobs.
#
# - **Stopping.** If the input is 0, the prediction is 0 whatever the weight. There is nothing to
#   learn, and the weight stays.
# - **Sign reversal.** If the input is negative, raising the weight *lowers* the prediction, so the
#   weight has to move the other way.
# - **Scaling.** The larger the input, the more the weight had to do with the miss, and the further
#   it moves.
#
# **Predict.** The weight is 0, the input 1.1 and the goal 0.8. How will the updates approach the
# best weight, about 0.727?
#
# <details><summary>From below, without ever passing it.</summary>
#
# > **Not so.** Unlike hot and cold, this rule never looks where it will land. Its very first update
# > goes to $0.8 \times 1.1 = 0.88$.
# </details>
# <details><summary>From each side in turn, closing in.</summary>
#
# > **Right.** The first update jumps to 0.88. Delta is then positive and smaller, so the next is a
# > shorter jump back.
# </details>
# <details><summary>In one update, since delta is the exact miss.</summary>
#
# > **Not so.** Delta is the miss of the *prediction*. Moving the weight by $\text{delta} \times x$
# > moves the prediction by $\text{delta} \times x^2$, here 1.21 times the miss.
# </details>
#
# ### Exercise: `update_weight` (1 point)
#
# Return the new weight after one such update.
#
# *Example.* `update_weight(0, 1.1, 0.8)` gives `0.88`. Delta is $-0.8$, and
# $0 - (-0.8 \times 1.1) = 0.88$.


# %% exercise="update_weight" points=1
def update_weight(weight, x, goal):
    """The weight after one update by direction and amount."""
    # BEGIN SOLUTION
    delta = weight * x - goal
    return weight - delta * x
    # END SOLUTION


# %%
@for_arrays_too
def bowl_error(weight):
    return as_number(squared_error(weight, 1.1, 0.8))


with needs("squared_error", "update_weight"):
    for job, an_input in (("ordinary", 1.1), ("stopping", 0), ("reversal", -1.1), ("scaling", 2.2)):
        moved = as_number(update_weight(0, an_input, 0.8))
        print(f"{job:8}: input {an_input:4} takes the weight from 0 to {moved:5.2f}")
    print()
    trail = [0]
    for number in (1, 2, 3, 4):
        trail.append(as_number(update_weight(trail[-1], 1.1, 0.8)))
        print(f"update {number}: weight {trail[-1]:.5f}, error {bowl_error(trail[-1]):.6f}")
    plt_bowl_steps(bowl_error, trail)

# %% [markdown]
# The first four lines show the input's three jobs. The rest follow the input 1.1, as the pictures
# do. The weight jumps past the bottom, then back, and each jump is about a fifth as long as the one
# before. **The steps shrink by themselves**, because delta does. Four predictions have brought the
# weight to within 0.002 of the best.
#
# ## 5. Sensitivity
#
# Was $\text{delta} \times x$ a lucky guess? To find out, ask how *sensitive* the error is to the
# weight. Nudge the weight a little, and compare the two changes:
#
# $$\text{sensitivity} = \frac{\text{error after} - \text{error before}}{\text{nudge}}$$
#
# A sensitivity of 3 means that the error rises three times as fast as the weight does. A
# sensitivity of $-3$ means that it *falls* three times as fast.
#
# **Predict.** What is the sensitivity on the left wall of the bowl?
#
# <details><summary>Positive, as an error is never negative.</summary>
#
# > **Not so.** The error is positive, but the sensitivity is about its *change*. On the left wall,
# > a larger weight gives a smaller error.
# </details>
# <details><summary>Positive, as the weight should go up.</summary>
#
# > **Not so.** The weight should indeed go up. But the sensitivity says what the *error* then does,
# > and the error falls.
# </details>
# <details><summary>Negative, as the error falls to the right.</summary>
#
# > **Right.** After a nudge to the right the error is lower than before, so the top of the fraction
# > is negative.
# </details>
#
# ### Exercise: `sensitivity` (2 points)
#
# As before, `error_at` gives the error at any weight. Return the sensitivity, with its sign, for a
# nudge from `weight` to `weight + nudge`. The nudge may be negative, but is never 0.
#
# *Example.* If the error is 4 at the weight 2, and 3.7 at 2.1, then `sensitivity(2, 0.1, error_at)`
# is $(3.7 - 4) / 0.1 = -3$.


# %% exercise="sensitivity" points=2
def sensitivity(weight, nudge, error_at):
    """The change in the error for each unit of change in the weight."""
    # BEGIN SOLUTION
    change = error_at(weight + nudge) - error_at(weight)
    return change / nudge
    # END SOLUTION


# %%
with needs("squared_error", "sensitivity"):
    for size in (0.1, 0.01, 0.001, 0.0001):
        measured = as_number(sensitivity(0, size, bowl_error))
        print(f"weight 0, nudge {size:<6}: sensitivity {measured:.4f}")
    places = [0, 0.8 / 1.1, 1.1]
    plt_bowl(bowl_error, places, [sensitivity(place, 0.0001, bowl_error) for place in places])

# %% [markdown]
# Each dashed line rises or falls at the rate that your function measured, and each just touches the
# bowl. So the sensitivity is the bowl's **slope**: negative on the left wall, zero at the bottom,
# and positive on the right. To go down, move the weight *against* its sign.
#
# As the nudge shrinks, the printed numbers settle on $-1.76$. The value on which they settle is
# called the **derivative**. And we can get it without any nudging. A nudge $h$ raises the
# prediction by $h\,x$, so the error becomes
#
# $$(\text{delta} + h\,x)^2 = \text{delta}^2 + 2\,\text{delta}\;h\,x + h^2 x^2 .$$
#
# Take away the old error, $\text{delta}^2$, and divide by $h$. That leaves
# $2\,\text{delta}\;x + h\,x^2$, and the last part fades away as $h$ shrinks:
#
# $$\text{derivative} = 2 \times \text{delta} \times x$$
#
# At the weight 0, that is $2 \times (-0.8) \times 1.1 = -1.76$, as you measured. So it was no luck:
# `update_weight` steps against the slope, by exactly half of it.
#
# ## 6. Gradient descent
#
# Why half? There is no good reason, so let us make the share a setting of its own. It is called
# **alpha**, or the *learning rate*:
#
# $$\text{new weight} = \text{weight} - \text{alpha} \times \text{derivative}$$
#
# Repeating this is **gradient descent**. (*Gradient* is the word for the slopes of all the weights
# together. We have just one.)
#
# **Where does the 2 go?** Many books write the update without it, as we did in section 4. They have
# either folded it into alpha, so that their alpha is twice ours, or halved the error so that the 2
# cancels, as lab 2 does. The bottom of the bowl is in the same place either way. Here we keep it.
#
# **Predict.** With alpha 0.5, this is the update that did so well on the input 1.1. How will it do
# on the input 2?
#
# <details><summary>Worse: the error will grow.</summary>
#
# > **Right.** An update now moves the prediction by $2^2 = 4$ times the miss. That leaves it three
# > times as far off, on the other side.
# </details>
# <details><summary>Better: larger steps arrive sooner.</summary>
#
# > **Not so.** The steps are larger, but on the input 1.1 they were already a little too long.
# </details>
# <details><summary>As well: each step still goes downhill.</summary>
#
# > **Not so.** Each step *sets off* downhill. Nothing stops it from crossing the bottom and
# > climbing the other wall.
# </details>
#
# ### Exercise: `learn_weight` (3 points)
#
# Start at `weight`, and take exactly `steps` steps (1 or more) of gradient descent, with the true
# derivative, $2 \times \text{delta} \times x$. Return a list of `steps + 1` weights: the starting
# one, and then the weight after each step.
#
# *Example.* `learn_weight(0.5, 2, 0.8, 0.1, 2)` gives `[0.5, 0.42, 0.404]`. In the first step,
# delta is 0.2 and the derivative is 0.8, so the weight falls by $0.1 \times 0.8 = 0.08$.


# %% exercise="learn_weight" points=3
def learn_weight(weight, x, goal, alpha, steps):
    """The starting weight, and the weight after each step of gradient descent."""
    # BEGIN SOLUTION
    weights = [weight]
    for _ in range(steps):
        delta = weight * x - goal
        derivative = 2 * delta * x
        weight = weight - alpha * derivative
        weights.append(weight)
    return weights
    # END SOLUTION


# %%
def steep_error(weight):
    return as_number(squared_error(weight, 2, 0.8))


with needs("squared_error", "learn_weight"):
    bold = list(learn_weight(0.5, 2, 0.8, 0.5, 3))
    for visited in bold:
        print(f"weight {visited:4.1f}: error {steep_error(visited):5.2f}")
    plt_learning(steep_error, bold)

# %% [markdown]
# The error *grows*, ninefold at every step. This is **divergence**. Every step sets off in the
# right direction, but it is so long that it lands higher up on the opposite wall.
#
# Scaling is to blame. A large input makes the weight move further, and it also makes the prediction
# react more strongly to each move. The cure is a smaller alpha.
#
# **Predict.** Which of these rates brings the prediction close to its goal soonest, and keeps it
# there?
#
# <details><summary>0.01, the most careful</summary>
#
# > **Not so.** It never overshoots, but each step removes only 8% of the miss.
# </details>
# <details><summary>0.1, the middle one</summary>
#
# > **Right.** Each step removes 80% of the miss, so less than 1% is left after three.
# </details>
# <details><summary>0.22, the boldest</summary>
#
# > **Not so.** It is the first to *pass* the goal. But each step leaves 76% of the miss, on the
# > other side.
# </details>

# %%
with needs("learn_weight"):
    runs = {}
    for rate in (0.01, 0.1, 0.22):
        runs[rate] = [2 * visited for visited in learn_weight(0.5, 2, 0.8, rate, 12)]
        print(f"alpha {rate:<4}: predictions", *[f"{value:.4f}" for value in runs[rate][:4]], "...")
    plt_predictions(runs, goal=0.8)

# %% [markdown]
# Alpha 0.01 creeps, 0.22 overshoots at every step and settles slowly, and 0.1 is all but there
# after three steps. Try other values in the cell above: one of them hits the goal in a single step.
# In practice, people choose alpha much as you are doing, by trying a few and watching the error.
#
# ### Written question (2 points)
#
# Hot and cold and gradient descent both find the bottom of the bowl. In two to four sentences, give
# one thing that gradient descent does better, and one thing that can go wrong with it that cannot
# with hot and cold. Give the reason for each.

# %% [markdown] question="search_or_descent" points=2
# Gradient descent gets both direction and amount from a single prediction, and its steps shrink
# with the slope, so it moves fast when far away and finely when close. But it never checks where a
# step lands, so with too large an alpha it overshoots and the error grows. Hot and cold compares
# the errors before it moves, so its error can never rise.
#
# **Marking guide.** Either advantage will do. A claim without its reason earns nothing.
#
# - (1) You give an advantage of descent with its reason: it needs fewer predictions because it
#   calculates the slope, or it is more precise because its steps shrink.
# - (1) You say that descent can diverge because it steps without looking, whereas hot and cold
#   moves only to a lower error.

# %% [markdown]
# ## Recap
#
# - **Predict:** multiply the input by the weight.
# - **Compare:** *delta* is the prediction minus the goal. The *error* is its square, so that misses
#   cannot cancel and large ones count for more.
# - **Learn:** change the weight, and nothing else, to make the error smaller.
# - The **derivative** says how sensitive the error is to the weight. It is the slope of the bowl.
# - **Gradient descent** steps against the slope, and **alpha** sets how far. Too small an alpha
#   creeps, and too large a one diverges.
#
# In lab 2, the same loop learns two numbers at once, from more than one example.
#
# **Further reading**
#
# - Andrew Trask, *Grokking Deep Learning*, chapter 4. The route from hot and cold to gradient
#   descent, and several of the numbers in this lab, follow that chapter.
# - Grant Sanderson (3Blue1Brown), *Essence of Calculus*: a series of videos that builds the
#   derivative from tiny nudges.

# %% [markdown]
# ## Before you hand in
#
# Choose *Kernel > Restart Kernel and Run All Cells*, and save the notebook. The next cell counts
# your points so far, and says what is left to do. Hand in the `.ipynb` file itself, not a PDF.

# %%
from gdutils import progress

progress()
