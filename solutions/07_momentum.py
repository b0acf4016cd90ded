# %% [markdown]
# # Lab 7: Narrow valleys
#
# Gradient descent has a weakness. In a long, narrow valley it bounces from wall to wall and hardly
# moves along the floor, and the costs of real models are full of such valleys. In this lab you find
# out why that happens, write the four best-known remedies, and race them.
#
# **By the end you can**
#
# - measure how narrow a valley is by its *condition number*;
# - write **momentum**, **Nesterov's method**, **RMSProp** and **Adam**, and say what each is for;
# - use a *schedule* to lower the learning rate as a run goes on;
# - tune an optimiser to reach a target on a budget.
#
# **You need** gradient descent and its learning rate (labs 2 and 3), and arithmetic on NumPy
# arrays. Allow about 90 minutes.
#
# **How it works.** Run each cell with Shift+Enter. In an exercise, put your code in place of
# `raise NotImplementedError()`, run the cell, and run the `check` below it. If you are stuck, run
# `hint("name_of_the_exercise")` in a new cell. Loops and whole-array NumPy are equally welcome.
# Grading uses new numbers of the same kinds as the checks, so write functions that work from their
# arguments, and leave the arrays that they are given unchanged.
#
# At each **Predict**, settle on one answer, and then click it (or reach it with Tab and press
# Enter) to see whether it holds. Predictions carry no points.

# %% setup="imports"
import numpy as np

from gdutils import check, hint, needs

# %%
from gdutils.plots.momentum import plt_budget, plt_race, plt_schedules, plt_valleys
from gdutils.standins.momentum import RAVINE, TILTED_RAVINE, Valley

# %% [markdown]
# ## 1. What makes a valley narrow?
#
# We keep all the parameters in one array $w$. Here is a cost with two of them:
#
# $$J(w) = \tfrac12 \big(1 \cdot w_0^2 + 100 \cdot w_1^2\big)$$
#
# Its slopes are $1 \cdot w_0$ and $100 \cdot w_1$. The numbers 1 and 100 are its **curvatures**:
# they say how quickly the slope grows as you walk away from the bottom. We call this cost *the
# ravine*. Its floor runs along $w_0$, and its walls rise along $w_1$.
#
# In a direction with curvature $c$, a plain step with the rate $\alpha$ multiplies the distance
# from the bottom by $1 - \alpha c$. The walls demand a small $\alpha$, or their distance grows. The
# floor wants a large one. But there is only one $\alpha$, so what matters is the ratio, called the
# **condition number** $\kappa$ (kappa):
#
# $$\kappa = \frac{\text{steepest curvature}}{\text{flattest curvature}}$$
#
# A valley need not line up with the axes. In general, its curvatures are held in a square table
# called the *Hessian*. The ravine's is `[[1, 0], [0, 100]]`. In a tilted valley the zeros fill in,
# and the curvatures along the valley's *own* directions can no longer be read off. They are the
# table's *eigenvalues*, and `np.linalg.eigvalsh(hessian)` returns them as an array, smallest first.
# (Mind the final `h`: plain `eigvals` leaves them unsorted.)
#
# **Predict.** If the whole cost is multiplied by 10, what happens to $\kappa$?
#
# <details><summary>It becomes 10 times as large.</summary>
#
# > **Not so.** The steepest curvature does. But so does the flattest, and $\kappa$ is their ratio.
# </details>
# <details><summary>It stays the same.</summary>
#
# > **Right.** Both curvatures grow tenfold, and the tens cancel. A tenth of the rate would take the
# > very same steps.
# </details>
# <details><summary>It becomes a tenth as large.</summary>
#
# > **Not so.** That is what happens to the largest safe *rate*. The valley's shape is as it was.
# </details>
#
# ### Exercise: `condition_number` (1 point)
#
# `hessian` is a symmetric square array, 2 by 2 or larger, whose eigenvalues are all positive.
# Return its condition number.
#
# *Example.* `np.array([[5.0, 4.0], [4.0, 5.0]])` has the eigenvalues 1 and 9, so the result is 9.


# %% exercise="condition_number" points=1
def condition_number(hessian):
    """The steepest curvature divided by the flattest."""
    # BEGIN SOLUTION
    curvatures = np.linalg.eigvalsh(hessian)
    return curvatures[-1] / curvatures[0]
    # END SOLUTION


# %%
with needs("condition_number"):
    print(f"The ravine, tilted:    {condition_number(TILTED_RAVINE.hessian):.0f}")
    print(f"The ravine, times ten: {condition_number(10 * RAVINE.hessian):.0f}")
    walks = {}
    for valley, rate in ((Valley(1, 4, start=(-8, 3), view=(-9, 5, -4, 4)), 0.4), (RAVINE, 0.019)):
        factors = 1 - rate * np.array([valley.along, valley.across])
        title = f"Condition number {condition_number(valley.hessian):.0f}, alpha {rate}"
        walks[title] = valley, [valley.start * factors**count for count in range(31)]
    plt_valleys(walks)

# %% [markdown]
# Neither tilting nor multiplying changes $\kappa$: it describes the valley's *shape*.
#
# Each picture shows 30 plain steps, seen from above, with grey *contours* joining points of equal
# cost. On the left, the run arrives at the star. On the right is the ravine, which is even narrower
# than it looks: compare the axes. There $\alpha$ is about as large as the walls allow, and still
# each step covers under 2% of the way along the floor. **The number of steps needed grows in
# proportion to $\kappa$.** Rescaling the inputs (lab 4) can lower $\kappa$. Here we change the
# walker instead.
#
# ## 2. Momentum
#
# Look at the zigzag again. Across the valley, the steps keep changing sign. Along it, they all
# agree. If we *added up* recent steps, the zigzag would cancel and the progress would pile up.
#
# A rolling ball does just that. It has a *velocity* $v$, which starts at zero. At each step it
# keeps a share $\beta$ (beta) of that velocity, and the slope gives it a push:
#
# $$v \leftarrow \beta\,v - \alpha\,g$$
#
# $$\text{and then}\quad w \leftarrow w + v$$
#
# Here $g$ is the gradient at $w$, and the arrow means "becomes". Like $w$, both $v$ and $g$ have
# one entry for each parameter. With $\beta = 0$ this is plain descent.
#
# **Predict.** On a long, even slope, with $\beta = 0.9$, how long do the steps become?
#
# <details><summary>1.9 times a plain step</summary>
#
# > **Not so.** That is the second step. The third keeps 0.9 of *that*, and so on: the velocity
# > remembers every earlier push.
# </details>
# <details><summary>Longer and longer, without limit</summary>
#
# > **Not so.** They would with $\beta = 1$. Here the ball loses a tenth of its velocity at each
# > step, and that loss grows with its speed.
# </details>
# <details><summary>10 times a plain step</summary>
#
# > **Right.** At that speed, the tenth that is lost at each step is just what the push puts back.
# </details>
#
# ### Exercise: `momentum_descent` (2 points)
#
# All the optimisers in this lab follow the same rules.
#
# - `start` is a 1-D array of floats, of any length from 1. It must stay as it was.
# - `gradient(w)` returns the array of slopes at `w`. The check passes in a made-up one.
# - Take exactly `steps` steps (1 or more), and return the **path**: a list (or a 2-D array) of
#   `steps + 1` points, which are the start and then $w$ after each step.
#
# Beware: `w += v` writes into the array, and so changes every entry of the path that is that same
# array. `w = w + v` makes a new one. `np.zeros_like(w)` gives an array of zeros shaped like `w`.
#
# *Example.* Take one parameter whose slope is always 1, with `start` `[0]`, `alpha` 0.1, `beta` 0.9
# and `steps` 2. The velocity is $-0.1$ and then $-0.19$, so the path is `[[0], [-0.1], [-0.29]]`.


# %% exercise="momentum_descent" points=2
def momentum_descent(gradient, start, alpha, beta, steps):
    """The path of a ball that keeps the share beta of its velocity."""
    # BEGIN SOLUTION
    w, v = start, np.zeros_like(start)
    path = [w]
    for _ in range(steps):
        g = gradient(w)
        v = beta * v - alpha * g
        w = w + v
        path.append(w)
    return path
    # END SOLUTION


# %%
rim = np.array(RAVINE.start)  # Our start, [-8, 1]: far along the ravine, and high on its wall

with needs("momentum_descent"):
    walks = {}
    for share in (0, 0.7):
        roll = momentum_descent(RAVINE.gradient, rim, 0.019, share, 30)
        walks[f"Alpha 0.019, beta {share}"] = RAVINE, roll
    plt_valleys(walks)

# %% [markdown]
# These are 30 steps each, at the same rate. With momentum, the zigzag dies away sooner, and the
# ball gathers speed along the floor. On an even slope, the pushes add up to
# $1 + \beta + \beta^2 + \dots = 1 / (1 - \beta)$ plain steps: ten of them for $\beta = 0.9$.
#
# **Predict.** We try three values of $\beta$ in the ravine, with the safer rate 0.01. Which is the
# first to settle at the bottom?
#
# <details><summary>0, which never overshoots</summary>
#
# > **Not so.** It never does, but each step covers only 1% of the way along the floor.
# </details>
# <details><summary>0.81, in between</summary>
#
# > **Right.** It keeps enough speed to cross the floor quickly, and loses enough to stop at the
# > bottom.
# </details>
# <details><summary>0.97, which gathers most speed</summary>
#
# > **Not so.** It is the first to *reach* the bottom. But it has too little friction to stop there,
# > and swings to and fro.
# </details>

# %%
with needs("momentum_descent"):
    rolls = {
        f"beta {share}": momentum_descent(RAVINE.gradient, rim, 0.01, share, 700)
        for share in (0, 0.81, 0.97)
    }
    plt_race(RAVINE, rolls)

# %% [markdown]
# The right-hand picture has a *logarithmic* axis, on which each equal drop divides the cost by the
# same factor. The dashed line is our finishing line, a millionth of the starting cost.
#
# At this rate, plain descent drops straight to the floor and creeps along it, for 641 steps. With
# $\beta = 0.81$ it takes 83. But with $\beta = 0.97$ the ball has too little friction. It shoots
# past the bottom and swings to and fro, and it takes 450 steps to stay below the line.
#
# The best $\beta$ is close to the one at which the swinging along the floor begins. For a bowl,
# that can be worked out, and it gives a good recipe:
#
# $$\alpha = \frac{1}{\text{steepest curvature}}$$
#
# $$\beta = \Big(1 - \frac{1}{\sqrt\kappa}\Big)^2$$
#
# For the ravine, these are our 0.01 and 0.81. With them, **the number of steps grows like
# $\sqrt\kappa$**, not $\kappa$. A valley 100 times worse takes only about 10 times as long.
#
# ## 3. Look before you leap
#
# The ball is about to be carried to $w + \beta v$, whatever the slope may be. So why measure the
# slope at the place that it is leaving? **Nesterov's method** measures it at that *look-ahead*
# point:
#
# $$g = \text{the gradient at } w + \beta\,v$$
#
# $$v \leftarrow \beta\,v - \alpha\,g$$
#
# $$w \leftarrow w + v$$
#
# **Predict.** The ball is rushing towards the opposite wall. What does looking ahead do?
#
# <details><summary>It makes the ball brake earlier.</summary>
#
# > **Right.** The look-ahead point is already on the far wall, whose slope pushes back.
# </details>
# <details><summary>It makes the ball go faster.</summary>
#
# > **Not so.** Looking ahead adds no move of its own. It changes only where the slope is measured,
# > and up ahead the slope pushes back.
# </details>
# <details><summary>Nothing, until the ball is on the wall.</summary>
#
# > **Not so.** That is plain momentum, which feels a wall only when it stands on it.
# </details>
#
# ### Exercise: `nesterov_descent` (2 points)
#
# The rules are those of `momentum_descent`, and $v$ again starts at zero. The path holds the points
# $w$, not the look-ahead points.
#
# *Example.* Take one parameter whose slope equals $w$, with `start` `[1]`, `alpha` 0.1, `beta` 0.9
# and `steps` 2. The first step has $v = -0.1$, and reaches 0.9. The second looks ahead to 0.81, so
# $v = -0.09 - 0.081 = -0.171$. The path is `[[1], [0.9], [0.729]]`.


# %% exercise="nesterov_descent" points=2
def nesterov_descent(gradient, start, alpha, beta, steps):
    """The path of momentum with the gradient measured at the look-ahead point."""
    # BEGIN SOLUTION
    w, v = start, np.zeros_like(start)
    path = [w]
    for _ in range(steps):
        g = gradient(w + beta * v)
        v = beta * v - alpha * g
        w = w + v
        path.append(w)
    return path
    # END SOLUTION


# %%
with needs("momentum_descent", "nesterov_descent"):
    rivals = {
        "momentum": momentum_descent(RAVINE.gradient, rim, 0.01, 0.9, 150),
        "Nesterov": nesterov_descent(RAVINE.gradient, rim, 0.01, 0.9, 150),
    }
    plt_race(RAVINE, rivals)

# %% [markdown]
# Both have $\alpha = 0.01$ and $\beta = 0.9$, and both reach the floor in one step. Then momentum
# carries on up the far wall, while Nesterov's method sees that wall coming and brakes in time. (The
# dips in its cost are the moments when it rolls past the bottom.) The price is that it tolerates
# less $\alpha$: change both rates to 0.019, and only momentum survives.
#
# ## 4. A rate for each parameter
#
# The trouble began with one $\alpha$ having to serve two directions. **RMSProp** gives each
# parameter a rate of its own, by dividing its slope by the size that this slope has typically had
# of late. It keeps a *running average* $s$ of the squared slopes, which starts at zero:
#
# $$s \leftarrow \beta\,s + (1 - \beta)\,g^2$$
#
# $$\text{and then}\quad w \leftarrow w - \alpha\,\frac{g}{\sqrt{s} + \epsilon}$$
#
# With $\beta = 0.9$, the average is nine parts its old self and one part news. Its root,
# $\sqrt{s}$, is the *root mean square* that gives the method its name. The tiny $\epsilon$
# (epsilon) prevents a division by zero. Everything is done entry by entry, as NumPy's `g**2` and
# `np.sqrt(s)` do.
#
# **Predict.** At our start, the slopes are $-8$ along the ravine and 100 across it. Which parameter
# moves further in the first step?
#
# <details><summary>The one with the slope 100.</summary>
#
# > **Not so.** In plain descent it would. Here its slope is divided by a root that is larger in
# > just the same proportion.
# </details>
# <details><summary>The one with the slope −8.</summary>
#
# > **Not so.** It has the larger rate of its own, but only by enough to make up for its smaller
# > slope.
# </details>
# <details><summary>Both move equally far.</summary>
#
# > **Right.** In the first step, $\sqrt{s}$ is the slope's own size times $\sqrt{1 - \beta}$. So
# > the size cancels, and only the sign is left.
# </details>
#
# ### Exercise: `rmsprop_descent` (2 points)
#
# The rules are those of `momentum_descent`. Note that `epsilon` is added after the root is taken.
# The check tries large values of it too.
#
# *Example.* Take one parameter whose slope is always 4, with `start` `[0]`, `alpha` 0.1, `beta`
# 0.75, `epsilon` 0.5 and `steps` 1. Then $s = 0.25 \cdot 16 = 4$, the step is
# $0.1 \cdot 4 / (2 + 0.5) = 0.16$, and the path is `[[0], [-0.16]]`.


# %% exercise="rmsprop_descent" points=2
def rmsprop_descent(gradient, start, alpha, beta, epsilon, steps):
    """The path of descent with each slope divided by its own recent size."""
    # BEGIN SOLUTION
    w, s = start, np.zeros_like(start)
    path = [w]
    for _ in range(steps):
        g = gradient(w)
        s = beta * s + (1 - beta) * g**2
        w = w - alpha * g / (np.sqrt(s) + epsilon)
        path.append(w)
    return path
    # END SOLUTION


# %%
with needs("rmsprop_descent"):
    scaled = {
        f"alpha {rate}": rmsprop_descent(RAVINE.gradient, rim, rate, 0.9, 1e-8, 200)
        for rate in (0.3, 0.1)
    }
    print("The first step with alpha 0.1:", np.round(scaled["alpha 0.1"][1] - rim, 3))
    plt_race(RAVINE, scaled)

# %% [markdown]
# Both parameters move by 0.316. Dividing by its own size leaves little of a slope but its sign, so
# the gentle floor is covered as briskly as the steep wall. And $\alpha$ has a new meaning: it is
# roughly the *distance* that each parameter moves in a step. (The first step is longer than 0.1
# because $s$ starts at zero: it holds only a tenth of $g^2$, so the step is $\sqrt{10} = 3.16$
# times too long. Adam will mend that.)
#
# Steps of a steady length are also the flaw. Near the bottom, the slopes shrink, but so does
# $\sqrt{s}$, and the steps do not fade. The run ends up hopping about the minimum, and the cost
# stalls. A smaller $\alpha$ stalls lower, but takes longer to get there.
#
# ## 5. Adam: both ideas at once
#
# **Adam** keeps two running averages, both starting at zero: $m$ of the slopes, which acts as
# momentum, and $s$ of their squares, as in RMSProp.
#
# $$m \leftarrow \beta_1\,m + (1 - \beta_1)\,g$$
#
# $$s \leftarrow \beta_2\,s + (1 - \beta_2)\,g^2$$
#
# An average that starts at zero is too small at first. If the slope is always 5 and
# $\beta_1 = 0.9$, then $m$ goes 0.5, 0.95, 1.355, and so on: after $t$ steps it has reached only
# the share $1 - \beta_1^t$ of the truth. So Adam divides by that share. This is its **bias
# correction**, and a hat marks the corrected values:
#
# $$\hat m = \frac{m}{1 - \beta_1^t}$$
#
# $$\hat s = \frac{s}{1 - \beta_2^t}$$
#
# $$w \leftarrow w - \alpha\,\frac{\hat m}{\sqrt{\hat s} + \epsilon}$$
#
# The usual settings are $\beta_1 = 0.9$, $\beta_2 = 0.999$ and $\epsilon = 10^{-8}$.
#
# **Predict.** We turn the ravine, and the start with it, through 45 degrees. Whose number of steps
# changes?
#
# <details><summary>Nobody's: it is the same valley.</summary>
#
# > **Not so.** Its shape and its $\kappa$ are the same. But it now lies differently to the
# > *parameters*, and one of the two methods depends on that.
# </details>
# <details><summary>Only Adam's.</summary>
#
# > **Right.** Adam needs about half as many steps again. The reason is in what it does entry by
# > entry, and the written question asks you for it.
# </details>
# <details><summary>Only momentum's.</summary>
#
# > **Not so.** Momentum's path turns with the valley, and its costs are the same at every step.
# </details>
# <details><summary>Both Adam's and momentum's.</summary>
#
# > **Not so.** Both paths look different on the map. But one of them is just the old path, turned,
# > with the same costs.
# </details>
#
# ### Exercise: `adam_descent` (3 points)
#
# The rules are those of `momentum_descent`. In each step, update the averages, correct them, and
# move. The count $t$ is **1** in the first step. The corrected values serve for that step only: the
# next one carries on from the uncorrected $m$ and $s$.
#
# *Example.* Take one parameter whose slope is always 5, with `start` `[0]`, `alpha` 0.1, the usual
# settings and `steps` 2. In both steps $\hat m = 5$ and $\hat s = 25$, so the path is very nearly
# `[[0], [-0.1], [-0.2]]`.


# %% exercise="adam_descent" points=3
def adam_descent(gradient, start, alpha, beta1, beta2, epsilon, steps):
    """The path of Adam."""
    # BEGIN SOLUTION
    w, m, s = start, np.zeros_like(start), np.zeros_like(start)
    path = [w]
    for t in range(1, steps + 1):
        g = gradient(w)
        m = beta1 * m + (1 - beta1) * g
        s = beta2 * s + (1 - beta2) * g**2
        m_hat = m / (1 - beta1**t)
        s_hat = s / (1 - beta2**t)
        w = w - alpha * m_hat / (np.sqrt(s_hat) + epsilon)
        path.append(w)
    return path
    # END SOLUTION


# %%
with needs("momentum_descent", "adam_descent"):
    for title, valley in (("The ravine", RAVINE), ("The tilted ravine", TILTED_RAVINE)):
        top = np.array(valley.start)
        rivals = {
            "momentum": momentum_descent(valley.gradient, top, 0.01, 0.9, 250),
            "Adam": adam_descent(valley.gradient, top, 0.3, 0.9, 0.999, 1e-8, 250),
        }
        plt_race(valley, rivals, title)

# %% [markdown]
# In the first ravine, Adam does not stall as RMSProp did. Its $m$ averages the hops away, and its
# $s$ has such a long memory that the steps can fade with the slopes. It keeps up with momentum,
# at about 130 steps each, although its $\alpha$ was chosen with no knowledge of the curvatures.
#
# The tilt makes no difference at all to momentum's cost. But Adam now needs about 190 steps.
#
# ### Written question (2 points)
#
# Both ravines have the condition number 100. In two to four sentences, explain why Adam is slower
# in the tilted one, and why momentum is not. (Double-click the next cell to write in it.)

# %% [markdown] question="why_tilt_matters" points=2
# Adam gives each parameter its own rate, which helps when one parameter runs along the floor and
# the other up the walls. In the tilted ravine both parameters feel the steep walls, so both rates
# are turned down alike, and the floor gets no boost. Momentum uses the same alpha and beta in every
# direction, so turning the valley only turns its path.
#
# **Marking guide.** "The tilted ravine is harder" alone earns nothing.
#
# - (1) You explain that Adam rescales each parameter separately, and that after the tilt the floor
#   no longer runs along one parameter.
# - (1) You explain that momentum treats all directions alike, so the axes do not matter to it.

# %% [markdown]
# ## 6. The race
#
# Here are all your optimisers together. The third course is **Rosenbrock's valley**, a classic
# test, whose floor is curved and whose condition number at the bottom is about 2,500. Drag *step*
# to replay the race. The first rate is for plain descent, momentum and Nesterov, and is measured
# in units of 1 / (steepest curvature at the bottom). Beta also serves as Adam's $\beta_1$, while
# RMSProp keeps 0.9. The winner is the first whose cost gets below the dashed line and stays there.
# If none does, it is the one that ends lowest.
#
# **Predict.** In the ravine, with beta at 0.85, you raise the first rate slowly. Which method blows
# up first?
#
# <details><summary>Plain descent</summary>
#
# > **Not so.** It lasts until the rate 2, where its factor across the valley reaches $-1$. Another
# > has gone by then.
# </details>
# <details><summary>Momentum</summary>
#
# > **Not so.** It lasts the longest. Across the valley the pushes change sign at each step, so the
# > old velocity works against the new push.
# </details>
# <details><summary>Nesterov's method</summary>
#
# > **Right.** When the ball zigzags, the look-ahead point is still higher up the wall. The push
# > from there is harder, and overshoots sooner.
# </details>

# %% [markdown]
# Now try it, and two more experiments.
#
# 1. In Rosenbrock's valley, is the best beta higher or lower than in the ravine?
# 2. Can you find settings with which each of momentum, Nesterov and Adam wins?

# %%
from IPython.display import display

from gdutils.explorers.momentum import OptimiserRace

with needs("momentum_descent", "nesterov_descent", "rmsprop_descent", "adam_descent"):
    display(OptimiserRace(momentum_descent, nesterov_descent, rmsprop_descent, adam_descent))

# %% [markdown]
# With beta at 0.85, Nesterov blows up first, at about 1.4, and plain descent beyond 2, while
# momentum holds on until $2(1 + \beta)$, which is 3.7. Rosenbrock's valley is narrower and wants a
# higher beta, around 0.95.
#
# And there is no champion. In the ravine, Adam wins if you lower the first rate to 0.3. Nesterov
# wins with the two rates at 1.2 and 0.1, and momentum with a first rate of 3 and a beta of 0.7. The
# winner depends on the tuning: remember that whenever you read that one optimiser has beaten
# another.
#
# ## 7. Slowing down on purpose
#
# In real training, each gradient comes from a small random batch of the data, so it is *noisy*. A
# large rate then gets near the bottom quickly, but the noise keeps kicking it about. A small rate
# settles closer, but takes an age to arrive. A **schedule** has the best of both, by changing the
# rate as the run goes on. A popular one follows half a wave of the cosine, from `high` to `low`:
#
# $$\alpha_t = \text{low} + (\text{high} - \text{low}) \cdot \frac{1 + \cos(\pi p)}{2}$$
#
# $$\text{where}\quad p = \frac{t}{\text{steps} - 1}$$
#
# As $t$ counts $0, 1, \dots, \text{steps} - 1$, the progress $p$ runs from 0 to 1. All you need to
# know of the cosine is that $\cos(\pi p)$ then glides from 1 down to $-1$. In NumPy, it is
# `np.cos(np.pi * p)`.
#
# ### Exercise: `cosine_schedule` (1 point)
#
# Return a list (or a 1-D array) of `steps` rates, where `steps` is 2 or more. The first is `high`,
# and the last is `low`, which may be 0.
#
# *Example.* `cosine_schedule(0.5, 0.1, 4)` gives `[0.5, 0.4, 0.2, 0.1]`.


# %% exercise="cosine_schedule" points=1
def cosine_schedule(high, low, steps):
    """One rate for each step, gliding from high down to low."""
    # BEGIN SOLUTION
    p = np.arange(steps) / (steps - 1)
    return low + (high - low) * (1 + np.cos(np.pi * p)) / 2
    # END SOLUTION


# %% [markdown]
# **Predict.** Which ends lowest after 500 steps on noisy gradients?
#
# <details><summary>A high rate, which gets furthest.</summary>
#
# > **Not so.** It gets near the bottom early. But every step also follows the noise, and long steps
# > keep kicking it away.
# </details>
# <details><summary>A low rate, which the noise disturbs least.</summary>
#
# > **Not so.** Given long enough, it would settle very close. After 500 steps it is still on its
# > way.
# </details>
# <details><summary>A glide from the one to the other.</summary>
#
# > **Right.** The high rates cover the distance, and the low ones then let the noise average out.
# </details>
#
# ### Exercise: `scheduled_descent` (1 point)
#
# `rates` is a 1-D array of 1 or more rates. Take one step of plain descent, without momentum, for
# each rate in turn, and return the path of `len(rates) + 1` points. The rules for `gradient` and
# `start` are as before.
#
# *Example.* Take one parameter whose slope equals $w$, with `start` `[8]` and `rates`
# `[0.5, 0.25]`. The path is `[[8], [4], [3]]`.


# %% exercise="scheduled_descent" points=1
def scheduled_descent(gradient, start, rates):
    """The path of plain descent with one step for each rate."""
    # BEGIN SOLUTION
    w = start
    path = [w]
    for rate in rates:
        w = w - rate * gradient(w)
        path.append(w)
    return path
    # END SOLUTION


# %%
with needs("cosine_schedule", "scheduled_descent"):
    bowl = Valley(1, 10)
    plans = {
        "high": np.full(500, 0.15),
        "low": np.full(500, 0.002),
        "cosine": np.array(cosine_schedule(0.15, 0.002, 500)),
    }
    outings = {
        name: (plan, scheduled_descent(bowl.noisy_gradient(spread=1, seed=0), rim, plan))
        for name, plan in plans.items()
    }
    plt_schedules(bowl, outings)

# %% [markdown]
# All three runs meet the same noise. The high rate is soon stuck at the level that the noise
# allows, and the low rate is still on its way when time runs out. The glide starts as fast as the
# first, and then sinks well below it. A falling rate also cures RMSProp's hopping. Large networks
# often add a *warm-up* as well: a short rise from zero before the glide begins.
#
# ## 8. Challenge: on a budget
#
# In a large model, nearly all the time goes on gradients, so the fair way to compare optimisers is
# by the number of gradient calls. You are now set down in a tilted valley that you cannot see. You
# know its flattest and steepest curvatures, and you may ask for only so many gradients.
#
# **Predict.** The recipe of section 2 reached a millionth in 83 steps when $\kappa$ was 100. About
# how many will it need when $\kappa$ is 900?
#
# <details><summary>83 again</summary>
#
# > **Not so.** The recipe adapts $\beta$ to the valley. That softens the effect of $\kappa$, but
# > does not remove it.
# </details>
# <details><summary>250</summary>
#
# > **Right.** Its steps grow like $\sqrt\kappa$, so nine times the condition number takes three
# > times as many.
# </details>
# <details><summary>750</summary>
#
# > **Not so.** Nine times as many is how *plain* descent would grow. Momentum does better than
# > that.
# </details>
#
# ### Exercise: `beat_the_budget` (3 points)
#
# Return **one point** (a 1-D array or a list, not a path) at which the cost is at most **a
# millionth** of the cost at `start`. Call `gradient` at most `budget` times, and leave `start`
# unchanged. Any method is allowed, and you may call your functions from above.
#
# - The cost is a bowl like the ravine, with 2 to 6 parameters. Its lowest value is 0, at an unknown
#   place, and it has an unknown tilt. The gradients have no noise.
# - `flattest` and `steepest` are its smallest and largest curvatures. They differ greatly from one
#   valley to the next, and $\kappa$ is anywhere from 25 to about 1,300.
# - `budget` is a whole number, about $15 \sqrt\kappa$.
#
# *Example.* With `flattest` 2, `steepest` 200 and `budget` 150, if the cost at `start` is 80, then
# any point with a cost of 0.00008 or less passes.


# %% exercise="beat_the_budget" points=3
def beat_the_budget(gradient, start, flattest, steepest, budget):
    """A point with at most a millionth of the starting cost, found within the budget."""
    # BEGIN SOLUTION
    alpha = 1 / steepest
    beta = (1 - np.sqrt(flattest / steepest)) ** 2
    w, v = start, np.zeros_like(start)
    for _ in range(budget):
        v = beta * v - alpha * gradient(w)
        w = w + v
    return w
    # END SOLUTION


# %%
with needs("beat_the_budget"):
    plt_budget(beat_the_budget, flattest=0.5, steepest=450, budget=450)

# %% [markdown]
# The curve shows the cost at each point where you asked for a gradient, in a practice valley with
# $\kappa = 900$. The star is the point that you returned, and sits on the bottom edge if its cost
# is too low to show. The recipe crosses the dashed line after about 250 calls: nine times the
# condition number, but only three times the work. Plain descent would need thousands. Can you get
# there sooner? In the race, momentum could stand a larger rate.
#
# ## Recap
#
# - The **condition number** is the steepest curvature over the flattest. The steepest limits the
#   rate, and the flattest then sets the time.
# - **Momentum** adds up recent steps, so that zigzags cancel and steady progress grows.
#   **Nesterov's method** measures the slope ahead, and brakes earlier.
# - **RMSProp** gives each parameter its own rate. **Adam** adds momentum and a bias correction.
#   Both help most when the valley lines up with the axes.
# - A **schedule** starts fast and ends carefully, which matters when gradients are noisy.
#
# Libraries differ in the details. Some put $1 - \beta$ in front of momentum's gradient, or
# $\epsilon$ under the root, so read the formula before you carry settings from one to another.
#
# **Further reading**
#
# - Gabriel Goh, "Why Momentum Really Works", *Distill*, 2017: where the square root comes from.
# - Kingma and Ba, "Adam: A Method for Stochastic Optimization", 2015.
# - Goodfellow, Bengio and Courville, *Deep Learning*, sections 8.3 and 8.5: momentum and adaptive
#   rates.

# %% [markdown]
# ## Before you hand in
#
# Choose *Kernel > Restart Kernel and Run All Cells*, and save the notebook. The next cell counts
# your points so far, and says what is left to do. Hand in the `.ipynb` file itself, not a PDF.

# %%
from gdutils import progress

progress()
