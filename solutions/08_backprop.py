# %% [markdown]
# # Lab 8: Build your own autograd
#
# Hand a Python function to a library such as autograd or PyTorch, and back come its exact slopes,
# millions of them if need be. In this lab you build such an *engine* yourself, in about 30 lines.
# Then you use it to train a small network on XOR, the question that defeated the neuron of lab 5.
#
# **By the end you can**
#
# - carry a slope forwards through a calculation, with *dual numbers*;
# - record a calculation as a *graph*, and get all its slopes in one pass backwards;
# - train a two-layer network on slopes that come from your own code alone.
#
# **You need** Python functions, loops and lists, the idea of a derivative, and gradient descent
# (lab 2). Classes and recursion are explained as they arrive. Allow 90 minutes.
#
# **How it works.** Run each cell with Shift+Enter. In an exercise, put your code in place of
# `raise NotImplementedError()`, run the cell, and run the `check` below it. If you are stuck, run
# `hint("name_of_the_exercise")` in a new cell. Grading uses new numbers of the same kinds as the
# checks, so write functions that work from their arguments. Each check tests one part of your
# engine with stand-ins for the rest, so a slip costs you only once. The pictures and the training
# use no stand-ins: there, your parts work together.
#
# At each **Predict**, settle on one answer, and then click it (or reach it with Tab and press
# Enter) to see whether it holds. Predictions carry no points.

# %% setup="imports"
import math
from numbers import Real
from typing import NamedTuple

import numpy as np

from gdutils import check, hint, needs

# %%
from gdutils.plots.backprop import plt_graph
from gdutils.plots.curves import plt_curves
from gdutils.plots.neuron import plt_decisions

# %% [markdown]
# ## 1. Numbers that know their slope
#
# However long a calculation is, the computer does it one small operation at a time. If we know what
# each operation does to a slope, we never need a formula for the whole.
#
# So let every number travel with its slope: how fast it changes when the input $x$ does. Such a
# pair is a **dual number**. The input itself has the slope 1, and a constant has the slope 0.
#
# The cell below defines a *class*, a new kind of object. `a = Dual(3, 1)` makes one, and `a.value`
# and `a.slope` are its two parts. The functions inside a class are its *methods*, and `self` is the
# object that they are called on. Python turns `a + b` into `a.__add__(b)`, and `a * b` into
# `a.__mul__(b)`. Adding is done for you, since the slopes simply add. The rest is up to you.


# %% setup="dual"
class Dual(NamedTuple):
    """A number, and how fast it changes with the input."""

    value: float
    slope: float

    def __add__(self, other):
        return Dual(self.value + other.value, self.slope + other.slope)

    def __mul__(self, other):
        return Dual(*dual_multiply(self, other))

    def exp(self):
        return Dual(*dual_exp(self))


# %% [markdown]
# Write $a'$ for the slope of $a$. Nudge the input by a tiny $h$, so that $a$ becomes $a + a'h$ and
# $b$ becomes $b + b'h$. Their product becomes
#
# $$ab + (a'b + ab')\,h + a'b'h^2 .$$
#
# If $h$ is tiny, $h^2$ is negligible, and what multiplies $h$ is the slope of the product. This is
# the **product rule**.
#
# **Predict.** `x = Dual(2, 1)`. What are the value and the slope of `x * x * x`?
#
# <details><summary>The value 8 and the slope 1</summary>
#
# > **Not so.** Values multiply, but slopes do not simply multiply with each other. Each is
# > multiplied by the other factor's *value*.
# </details>
# <details><summary>The value 8 and the slope 3</summary>
#
# > **Not so.** Slopes simply add in a sum. In a product, each is first multiplied by the other
# > factor's value.
# </details>
# <details><summary>The value 8 and the slope 12</summary>
#
# > **Right.** `x * x` has the value 4 and the slope $1 \cdot 2 + 2 \cdot 1 = 4$. One more factor
# > gives the slope $4 \cdot 2 + 4 \cdot 1$.
# </details>
#
# ### Exercise: `dual_multiply` (1 point)
#
# `a` and `b` are dual numbers. Return the value and the slope of their product, in that order, as
# a pair of numbers or as a `Dual`.
#
# *Example.* `dual_multiply(Dual(3, 1), Dual(5, 2))` has the value 15 and the slope
# $1 \cdot 5 + 3 \cdot 2 = 11$.


# %% exercise="dual_multiply" points=1
def dual_multiply(a, b):
    """The value and the slope of a times b."""
    # BEGIN SOLUTION
    return a.value * b.value, a.slope * b.value + a.value * b.slope
    # END SOLUTION


# %%
with needs("dual_multiply"):
    two = Dual(2, 1)
    print("x * x * x at x = 2:", two * two * two)

# %% [markdown]
# The slope of $x^3$ at 2 is 12, exactly. You gave the program no rule for cubes, and there is no
# nudge $h$ to choose.
#
# ## 2. The chain rule
#
# If one gear turns 3 times as fast as the pedals, and the wheel 2 times as fast as that gear, the
# wheel turns 6 times as fast as the pedals. Along a chain, **slopes multiply**. So when a function
# is applied to $a$,
#
# $$\text{slope of the result} = (\text{own slope at } a) \times a' .$$
#
# This is the **chain rule**, and we call the function's own slope its *local slope*. The
# exponential function $e^a$, or `math.exp(a)`, has the simplest one of all: its local slope equals
# its *result*.
#
# **Predict.** The next picture shows the curve $x\,e^{-x^2}$, which falls to a dip, rises through
# zero to a peak, and falls again. Where will its slope cross zero?
#
# <details><summary>At the dip and at the peak.</summary>
#
# > **Right.** There the curve turns round, so for a moment it is level.
# </details>
# <details><summary>Where the curve itself crosses zero.</summary>
#
# > **Not so.** A height of zero is not a slope of zero. In fact this curve is at its steepest
# > there.
# </details>
# <details><summary>Nowhere: an exponential is never zero.</summary>
#
# > **Not so.** The exponential is only one factor. The product rule adds two terms, and they can
# > cancel.
# </details>
#
# ### Exercise: `dual_exp` (1 point)
#
# `a` is a dual number. Return the value and the slope of $e^a$, in the same form as before.
#
# *Example.* `dual_exp(Dual(1, 2))` has the value $e = 2.718$ and the slope
# $2.718 \cdot 2 = 5.437$, to three decimals. Do not round yours.


# %% exercise="dual_exp" points=1
def dual_exp(a):
    """The value and the slope of e to the power a."""
    # BEGIN SOLUTION
    result = math.exp(a.value)
    return result, result * a.slope
    # END SOLUTION


# %%
with needs("dual_multiply", "dual_exp"):

    def ripple(x):
        return x * (Dual(-1, 0) * x * x).exp()

    places = np.linspace(-3, 3, 121)
    heights, steepness = np.transpose([ripple(Dual(place, 1)) for place in places])
    plt_curves(places, {"value": heights, "slope": steepness}, "x", "value and slope", "x exp(-x²)")

# %% [markdown]
# The slope crosses zero just where the curve has its dip and its peak. One run of `ripple` gave
# both numbers. This is *forward-mode* automatic differentiation.
#
# It has one drawback. A dual number carries the slope for **one** input. With a million parameters
# you would run the calculation a million times, with a different one given the slope 1 each time.
# Training has many inputs but only one output, the cost. So let us start from that end.
#
# ## 3. Write everything down
#
# To go backwards through a calculation, we must remember it. We wrap every number in a **node**,
# which notes the nodes that it was made from, and its local slope for each of them. Together the
# nodes form a **graph**.
#
# The class below is only a record card and some wiring, with no calculus in it. It turns `a * b`
# into `record_operation("*", [a, b])`, and `a.backward()` into calls of two more functions. You
# will write all three. Read `__init__`, which runs when a node is made, and skim the rest.


# %% setup="node"
def wired_to(op, swapped=False):
    """A method that hands an operation on two nodes to record_operation."""

    def method(self, other):
        if isinstance(other, Real):
            other = Node(other)  # A plain number becomes a node with no inputs.
        if not isinstance(other, Node):
            return NotImplemented  # Python then asks the other side, such as an array, to do it.
        return record_operation(op, [other, self] if swapped else [self, other])

    return method


class Node:
    """A number that remembers where it came from."""

    def __init__(self, value, inputs=(), slopes=(), op="", name=""):
        self.value = float(value)
        self.inputs = tuple(inputs)  # The nodes that this one was made from.
        self.slopes = tuple(slopes)  # Its local slope for each of them.
        self.op, self.name = op, name  # Labels for pictures.
        self.grad = 0.0  # The slope of the final output for this node: see section 5.

    # Python uses the second of each pair when the node is on the right, as in 2 * a.
    __add__, __radd__ = wired_to("+"), wired_to("+", swapped=True)
    __sub__, __rsub__ = wired_to("-"), wired_to("-", swapped=True)
    __mul__, __rmul__ = wired_to("*"), wired_to("*", swapped=True)

    def __neg__(self):
        return self * -1

    def __truediv__(self, number):
        return self * (1 / number)

    def __pow__(self, power):
        if power < 1 or power % 1:
            raise ValueError("the power of a node must be 1, 2, 3, ...")
        return math.prod([self] * int(power))

    def exp(self):
        return record_operation("exp", [self])

    def tanh(self):
        return record_operation("tanh", [self])

    def backward(self):
        backward_pass(list(topological_order(self)))

    def __repr__(self):
        return f"Node({self.value:g})"


# %% [markdown]
# A local slope answers a small question: if this one input rises a little and the other stays, how
# many times as much does the result rise? Our engine has five operations. The last, `math.tanh`, is
# an S-shaped curve from $-1$ to 1, which will be our network's activation.
#
# | `op` | result | local slopes |
# |---|---|---|
# | `"+"` | $a + b$ | 1 for $a$, and 1 for $b$ |
# | `"-"` | $a - b$ | for you to work out |
# | `"*"` | $a\,b$ | for you to work out |
# | `"exp"` | $e^a$ | the result itself |
# | `"tanh"` | $\tanh a$ | 1 minus the square of the result |
#
# **Predict.** $3 \cdot 2 = 6$. If the 3 rises by 0.01, how far does the product rise?
#
# <details><summary>By 0.01</summary>
#
# > **Not so.** That is so for a sum. In a product, the rise is multiplied by the other factor.
# </details>
# <details><summary>By 0.02</summary>
#
# > **Right.** $3.01 \cdot 2 = 6.02$. The local slope for one factor is the *other* factor.
# </details>
# <details><summary>By 0.03</summary>
#
# > **Not so.** That is what happens if the 2 rises. A factor's own size does not matter to its
# > slope.
# </details>
#
# ### Exercise: `record_operation` (3 points)
#
# `op` is one of the five texts in the table, and `inputs` is a list of two nodes (one for `"exp"`
# and `"tanh"`). The same node may be in it twice. Return a new `Node(value, inputs, slopes, op)`,
# where `value` is the result as a plain number, and `slopes` is a list with one plain number for
# each input, in the same order. Calculate with the inputs' `.value`.
#
# *Example.* For `a = Node(3)` and `b = Node(2)`, `record_operation("+", [a, b])` is a node with
# the value 5, the inputs `a` and `b`, the slopes 1 and 1, and the op `"+"`.


# %% exercise="record_operation" points=3
def record_operation(op, inputs):
    """A new node for the result of op, which remembers its inputs and its local slopes."""
    # BEGIN SOLUTION
    values = [node.value for node in inputs]
    if op == "exp":
        value = math.exp(values[0])
        slopes = [value]
    elif op == "tanh":
        value = math.tanh(values[0])
        slopes = [1 - value**2]
    else:
        a, b = values
        if op == "+":
            value, slopes = a + b, [1, 1]
        elif op == "-":
            value, slopes = a - b, [1, -1]
        else:
            value, slopes = a * b, [b, a]
    return Node(value, inputs, slopes, op)
    # END SOLUTION


# %%
def example():
    """A small calculation. Returns its five nodes, with the output last."""
    x, y = Node(3, name="x"), Node(2, name="y")
    p = x * y
    s = p + x
    out = p * s
    p.name, s.name, out.name = "p", "s", "out"
    return [x, y, p, s, out]


with needs("record_operation"):
    plt_graph(example())

# %% [markdown]
# Three ordinary lines of arithmetic have left a record of themselves. Look at the arrows into `p`:
# in a product, the local slope for each factor is the *other* factor. Notice too that `x` and `p`
# are each used twice.
#
# ## 4. Put the nodes in order
#
# For that picture we listed the nodes by hand. The engine is given only the output, and must find
# the others by following `.inputs`. It needs them in **topological order**: every node comes after
# all the nodes that it was made from.
#
# Think of a recipe. Before you can make a dish you must make each of its ingredients, and the same
# goes for them; but whatever is already made, you do not make again. That suggests *recursion*, a
# function that calls itself. Each call has its own variables, and carries on where it left off when
# the inner call returns. Here is one that lists all the ingredients, but with repeats and in the
# wrong order:


# %%
def show_tree(node, indent=""):
    print(indent + node.name)
    for source in node.inputs:
        show_tree(source, indent + "    ")


with needs("record_operation"):
    show_tree(example()[-1])

# %% [markdown]
# **Predict.** How many topological orders does this graph of five nodes have?
#
# <details><summary>1</summary>
#
# > **Not so.** Neither of `x` and `y` is made from the other, so nothing says which of them comes
# > first.
# </details>
# <details><summary>2</summary>
#
# > **Right.** `x` and `y` may change places. Then `p`, `s` and `out` must follow in turn, as each
# > needs the one before.
# </details>
# <details><summary>4</summary>
#
# > **Not so.** `p` and `s` both go into `out`, but they cannot change places, because `s` is made
# > from `p`.
# </details>
#
# ### Exercise: `topological_order` (3 points)
#
# `output` is a node. Return a list of `output` and all the nodes that it was made from, directly or
# not. Each must be in the list **exactly once**, and **after** all its inputs. Any such order
# passes. Different nodes may have equal values, and most have no name. Training will call your
# function again and again, so the check calls it twice, and both lists must be right.
#
# *Example.* If `c = a * b` and `d = c + a`, then `[a, b, c, d]` and `[b, a, c, d]` are both right
# for `d`. For `a`, which has no inputs, the list is `[a]`.
#
# A *set* is a quick way to remember what you have met: `seen = set()`, then `seen.add(node)` and
# `if node in seen`. A function that you define inside your answer can use the answer's variables.


# %% exercise="topological_order" points=3
def topological_order(output):
    """Every node that output depends on, once each, with inputs before their results."""
    # BEGIN SOLUTION
    order, seen = [], set()

    def visit(node):
        if node not in seen:
            seen.add(node)
            for source in node.inputs:
                visit(source)
            order.append(node)

    visit(output)
    return order
    # END SOLUTION


# %%
with needs("record_operation", "topological_order"):
    print([each.name for each in topological_order(example()[-1])])

# %% [markdown]
# There are two valid orders, as `x` and `y` may change places. Now read your list from the right:
# by the time you reach a node, you have already passed *everything that uses it*. That is just what
# we need.
#
# ## 5. Backwards
#
# Give each node a `grad`: how fast the **output** rises when that node does. For the output itself
# it is 1. For the rest there are two rules.
#
# - **Along an arrow, multiply.** A node hands each of its inputs its own `grad` times the local
#   slope for that input. This is the chain rule again.
# - **Where arrows meet, add.** A node that is used twice affects the output along two routes, and
#   its `grad` is the sum of what both hand back.
#
# A node must have collected all its shares before it hands anything on, so we go through the
# topological order in reverse. This is **backpropagation**, or *reverse-mode* differentiation.
#
# Adding has a catch. A network's parameters take part in a new graph at every step of training, and
# they still hold the `grad` of the step before. So a pass must begin by clearing the old ones.
#
# **Predict.** Look at the picture of the graph in section 3. What is the `grad` of `p`?
#
# <details><summary>6</summary>
#
# > **Not so.** That is the share that comes back through `s`. But `p` also goes straight into the
# > output.
# </details>
# <details><summary>9</summary>
#
# > **Not so.** That is the share that comes straight from the output. But `p` also affects the
# > output through `s`.
# </details>
# <details><summary>15</summary>
#
# > **Right.** It gets 9 straight from the output and $6 \cdot 1$ through `s`, and the shares add.
# </details>
# <details><summary>54</summary>
#
# > **Not so.** Slopes multiply *along* a route. The shares of two separate routes, 9 and 6, are
# > added.
# </details>
#
# ### Exercise: `backward_pass` (3 points)
#
# `order` is a list of one or more nodes in topological order, with the output last. Set every
# node's `.grad` to the slope of the output for that node, **whatever it held before**. Use each
# node's `.inputs` and `.slopes`; the check's nodes have made-up slopes and no `op`. There is
# nothing to return.
#
# *Example.* With `a = Node(3)` and `c = a * a`, the inputs of `c` are `a` and `a`, with the slopes
# 3 and 3. After `backward_pass([a, c])`, `c.grad` is 1 and `a.grad` is $3 + 3 = 6$.
#
# `reversed(order)` runs through a list from its end, and `zip(p, q)` through two lists in pairs.


# %% exercise="backward_pass" points=3
def backward_pass(order):
    """Set each node's grad to the slope of the last node for it."""
    # BEGIN SOLUTION
    for node in order:
        node.grad = 0.0
    order[-1].grad = 1.0
    for node in reversed(order):
        for source, slope in zip(node.inputs, node.slopes, strict=True):
            source.grad += slope * node.grad
    # END SOLUTION


# %%
with needs("record_operation", "topological_order", "backward_pass"):
    last = example()[-1]
    last.backward()
    plt_graph(list(topological_order(last)), grads=True)

# %% [markdown]
# `s` gets 6. `p` gets 9 straight from the output and $6 \cdot 1$ through `s`, which makes 15. `x`
# gets $6 \cdot 1$ through `s` and $15 \cdot 2$ through `p`, which makes 36. One pass found the
# slopes for both inputs, and it would have found a million.
#
# Your engine is complete. Here it is against the autograd library, on a function that uses all five
# operations and that nobody would want to differentiate by hand.

# %%
import autograd
import autograd.numpy as anp


def tangle(a, b, c, exp, tanh):
    for _ in range(3):
        a = tanh(a * b - c) + a * exp(b - a * a)
    return a * c


with needs("record_operation", "topological_order", "backward_pass"):
    point = (0.7, -0.4, 0.3)
    leaves = [Node(number) for number in point]
    tangle(*leaves, Node.exp, Node.tanh).backward()
    theirs = autograd.grad(tangle, (0, 1, 2))(*point, anp.exp, anp.tanh)
    for letter, leaf, their in zip("abc", leaves, theirs, strict=True):
        print(f"slope for {letter}:  yours {leaf.grad:15.12f}   autograd {their:15.12f}")

# %% [markdown]
# They agree in every digit shown, and no wonder: autograd does what you just did, with more
# operations and with whole arrays in its nodes.
#
# ### Written question (2 points)
#
# A cost depends on 10,000 parameters. How many passes through the calculation does its gradient
# take with dual numbers, and how many with your nodes? What do the nodes need in return, that dual
# numbers do not? Answer in two to four sentences. (Double-click the next cell to write in it.)

# %% [markdown] question="forward_or_reverse" points=2
# A dual number carries the slope for one input, so the gradient takes 10,000 passes, one for each
# parameter. With nodes it takes one pass forwards and one backwards, because the backward pass
# gives the slope of the one output for every node. The price is memory: the whole graph must be
# kept until the backward pass, while a dual number can be forgotten as soon as it has been used.
#
# **Marking guide.** For the nodes, accept "one pass" or "two passes".
#
# - (1) You give both counts: 10,000 passes with dual numbers, against one forwards and one
#   backwards with nodes.
# - (1) You say that the nodes need memory: the graph, or every intermediate result, is kept for the
#   backward pass.

# %% [markdown]
# ## 6. Two layers
#
# XOR asks whether *exactly one* of two inputs is 1. The corners $(0, 1)$ and $(1, 0)$ should give
# 1, and $(0, 0)$ and $(1, 1)$ should give 0. One neuron draws one straight line, and no line
# separates those pairs. So let several *hidden* neurons each draw a line, and let one more neuron
# combine what they say:
#
# $$h_j = \tanh\Big(b_j + \sum_i W_{ji}\,x_i\Big)$$
#
# $$\text{output} = c + \sum_j v_j\,h_j$$
#
# The sign $\sum_i$ means "add this up for every $i$". Hidden neuron $j$ has its own row of weights
# `W[j]` and its own bias `b[j]`. The output neuron has the weights `v` and the bias `c`, and no
# activation. We read an output above 0.5 as "yes".
#
# You can calculate with nodes as with numbers: `+`, `-` and `*` work, also between a node and a
# number, and so do `sum(...)`, `node.tanh()`, `node ** 2` and dividing by a number. But **do not
# take out `.value`** on the way. A bare number has no history, so no gradient can flow through it.
#
# **Predict.** With random weights, how many of XOR's four corners will be right, on average?
#
# <details><summary>None</summary>
#
# > **Not so.** To be wrong at all four, it would have to know XOR and say the opposite. That is as
# > hard as being right.
# </details>
# <details><summary>Two</summary>
#
# > **Right.** It knows nothing yet, so its answers have nothing to do with the targets. Even saying
# > no to everything gets two.
# </details>
# <details><summary>Four</summary>
#
# > **Not so.** The hidden layer makes XOR *possible*. Training still has to find weights that do
# > it.
# </details>
#
# ### Exercise: `network_output` (2 points)
#
# `x` is one sample: a 1-D array of `n` numbers. `W` is a list of `k` lists of `n` nodes, `b` and
# `v` are lists of `k` nodes, and `c` is a node; `n` and `k` are 1 or more. Return the output as one
# node, calculated from those nodes.
#
# *Example.* Take `x = [1, 2]`, and nodes with the values `W = [[3, -1]]`, `b = [-0.5]`, `v = [2]`
# and `c = 1`. The hidden neuron gives $\tanh(-0.5 + 3 - 2) = 0.462$, so the output's value is
# $1 + 2 \cdot 0.462 = 1.924$.


# %% exercise="network_output" points=2
def network_output(x, W, b, v, c):
    """The node for the network's output on the sample x."""
    # BEGIN SOLUTION
    output = c
    for j in range(len(W)):
        score = b[j]
        for i in range(len(x)):
            score = score + W[j][i] * x[i]
        output = output + v[j] * score.tanh()
    return output
    # END SOLUTION


# %%
corners, xor = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]), np.array([0, 1, 1, 0])


def new_network(numbers):
    """Three hidden neurons from 13 numbers: a flat list of the nodes, and [W, b, v, c]."""
    nodes = [Node(number) for number in numbers]
    return nodes, [[nodes[0:2], nodes[2:4], nodes[4:6]], nodes[6:9], nodes[9:12], nodes[12]]


def outputs_of(layers):
    """A function from a table of samples to the network's outputs, for pictures."""
    return lambda samples: [network_output(sample, *layers).value for sample in samples]


random_start = np.random.default_rng(7).normal(size=13)
with needs("record_operation", "network_output"):
    plt_decisions(corners, xor, {"Before training": outputs_of(new_network(random_start)[1])})

# %% [markdown]
# The background is blue where your network says yes and orange where it says no, and each corner
# has its output above it. The black line is the **decision boundary**, where the output is 0.5. So
# far the network says no at all four corners and gets two right, as a coin would on average.
#
# ## 7. The cost is a node too
#
# Our cost is the *mean squared error* over the $m$ samples, with no half in front:
#
# $$J = \frac1m \sum_{i=0}^{m-1} (\text{output}_i - y_i)^2$$
#
# In earlier labs, the next job was to work out the gradient of the cost on paper. This time, build
# the cost from nodes and there is nothing left to work out.
#
# **Predict.** Every weight is used for all four samples. What will its `grad` hold after one
# backward pass from $J$?
#
# <details><summary>The sum of the four samples' shares.</summary>
#
# > **Right.** The weight reaches the cost along four routes, and where arrows meet, we add. The
# > $1/m$ is a node on the way, so it is already in each share.
# </details>
# <details><summary>The share of the last sample alone.</summary>
#
# > **Not so.** That would happen if each share replaced the one before. Your backward pass adds
# > them.
# </details>
# <details><summary>The product of the four samples' shares.</summary>
#
# > **Not so.** Slopes multiply along one route. The four samples are four separate routes.
# </details>
#
# ### Exercise: `network_cost` (1 point)
#
# `X` is a 2-D array with one row for each of `m` samples (1 or more), and `y` is a 1-D array of `m`
# targets. `model(x)` takes **one row** and returns the output as a node. Return $J$ as one node,
# calculated from those nodes.
#
# *Example.* If the outputs have the values 0.5 and 3, and the targets are 1 and 1, the cost's value
# is $(0.25 + 4) / 2 = 2.125$.


# %% exercise="network_cost" points=1
def network_cost(X, y, model):
    """The node for the mean squared error of model on the samples (X, y)."""
    # BEGIN SOLUTION
    total = 0
    for i in range(len(X)):
        error = model(X[i]) - y[i]
        total = total + error * error
    return total / len(X)
    # END SOLUTION


# %%
def xor_cost(layers):
    return network_cost(corners, xor, lambda x: network_output(x, *layers))


engine = ("record_operation", "topological_order", "backward_pass")
with needs(*engine, "network_output", "network_cost"):
    weights, layers = new_network(random_start)
    first_cost = xor_cost(layers)
    first_cost.backward()
    print(f"cost {first_cost.value:.3f}, from {len(list(topological_order(first_cost)))} nodes")
    print("gradient:", np.round([weight.grad for weight in weights], 2))

# %% [markdown]
# There are all 13 slopes, from one pass back through a graph of over a hundred nodes. Each weight
# has collected a share from each of the four samples: where arrows meet, add.
#
# ## 8. Train it
#
# One step of training has three parts. **Forwards:** build the cost from the parameters as they are
# now. **Backwards:** call its `.backward()`. **Update:** move each parameter against its `grad`, by
# the learning rate $\alpha$ times that slope.
#
# A graph is the record of one calculation, and does not change when a parameter does. So every step
# needs a new one. The update, on the other hand, is no part of the cost and should not be recorded:
# here you *do* work on `.value`.
#
# **Predict.** The neuron of lab 5 ended up saying 0.5 at every corner, which here would cost 0.25.
# How low can the network get?
#
# <details><summary>No lower than 0.25</summary>
#
# > **Not so.** Each hidden neuron draws only one line, but tanh bends their outputs, so together
# > they can mark out a band.
# </details>
# <details><summary>To about 0.125, half way</summary>
#
# > **Not so.** Some starts do stall near there. But nothing in the network forces it to give up a
# > corner.
# </details>
# <details><summary>Almost to 0</summary>
#
# > **Right.** Two lines are enough to fence off XOR's two yeses, and the output neuron can then
# > match all four targets.
# </details>
#
# ### Exercise: `network_training` (2 points)
#
# `parameters` is a list of nodes. `cost_function()` takes no arguments, and returns a new cost node
# built from them. Take exactly `steps` steps (1 or more) with the rate `alpha`. Get the slopes with
# the cost's `.backward()`, and change the `.value` of the nodes that you were given. Return a list
# of `steps` plain numbers: the cost **before** each update. The check's cost has a `.backward()` of
# its own, so a slip further up costs you nothing here.
#
# *Example.* One parameter `p` has the value 3, and the cost is `p * p`, so its `grad` is 6. Two
# steps with `alpha = 0.25` take `p.value` to 1.5 and then to 0.75, and return `[9, 2.25]`.


# %% exercise="network_training" points=2
def network_training(parameters, cost_function, alpha, steps):
    """Train the parameters in place. Return the cost before each update."""
    # BEGIN SOLUTION
    costs = []
    for _ in range(steps):
        cost = cost_function()
        cost.backward()
        for parameter in parameters:
            parameter.value -= alpha * parameter.grad
        costs.append(cost.value)
    return costs
    # END SOLUTION


# %%
def train_on_xor(numbers, steps):
    """Train a new network that starts from these 13 numbers. Return its layers and its costs."""
    weights, layers = new_network(numbers)
    return layers, network_training(weights, lambda: xor_cost(layers), 0.2, steps)


everything = (*engine, "network_output", "network_cost", "network_training")
with needs(*everything):
    early, _ = train_on_xor(random_start, 70)
    trained, history = train_on_xor(random_start, 300)
    print(f"The cost fell from {history[0]:.3f} to {history[-1]:.1e}.")
    plt_decisions(
        corners, xor, {"After 70 steps": outputs_of(early), "After 300 steps": outputs_of(trained)}
    )

# %% [markdown]
# **XOR is solved**, with a cost of almost nothing, and every slope came from code that you wrote.
# The boundary is no longer one straight line: the network says yes in a band between two. How does
# it do that? Below is each hidden neuron by itself, rescaled so that its $-1$ is shown as 0
# (orange) and its $+1$ as 1 (blue).

# %%
with needs(*everything):
    rows, biases, votes, _ = trained
    hidden = {
        f"Hidden neuron {j}, v = {votes[j].value:.2f}": outputs_of(
            [[rows[j]], [biases[j]], [Node(0.5)], Node(0.5)]
        )
        for j in range(3)
    }
    plt_decisions(corners, xor, hidden)

# %% [markdown]
# Each hidden neuron can still draw only one straight line. Neuron 1 has learnt "not both", and its
# positive `v` counts that in favour. Neuron 2 has learnt "neither", and its negative `v` counts
# that against. Not both, and not neither: that is XOR, and nobody told the network to split it so.
# Neuron 0 says much the same everywhere, and acts as a second bias. (Change the 7 in
# `default_rng(7)` and run the cells again for other solutions. Now and then a start gets stuck.)
#
# **Predict.** We started from random numbers. What happens if all 13 start at 0.5?
#
# <details><summary>It learns XOR as well, or a little later.</summary>
#
# > **Not so.** That would hold on a single bowl, where every start leads to the one bottom. A
# > network's cost is no bowl.
# </details>
# <details><summary>The weights move, but it never learns XOR.</summary>
#
# > **Right.** The three hidden neurons never come to do different jobs. Run the next cell, and
# > compare their weights.
# </details>
# <details><summary>Nothing moves, as all the slopes are zero.</summary>
#
# > **Not so.** The outputs are wrong and the weights are not zero, so there are slopes to follow,
# > and the cost falls at first.
# </details>

# %%
with needs(*everything):
    clones, clone_history = train_on_xor(np.full(13, 0.5), 300)
    for j, row in enumerate(clones[0]):
        print(f"hidden neuron {j}: weights {row[0].value:.4f} and {row[1].value:.4f}")
    print(f"final cost: {clone_history[-1]:.3f}")
    runs = {"random start": history, "all start at 0.5": clone_history}
    plt_curves(np.arange(300), runs, "steps taken", "cost J", "Two starts", log="y")

# %% [markdown]
# On this *logarithmic* axis, equal distances are equal factors. Both runs linger near 0.25. Then
# one dives, and the other never does.
#
# ### Written question (2 points)
#
# The three hidden neurons of the second run have all moved, but they are still identical. In two to
# four sentences, use the backward pass to explain why, and say why that network cannot learn XOR.

# %% [markdown] question="why_random_weights" points=2
# The three neurons start with the same weights in and the same weight out, so they have the same
# values and local slopes, and the backward pass hands each the same grads. Equal grads give equal
# updates, so they are still equal at the next step, and so on for ever. Three copies of one neuron
# all draw the same line, so the network can do no more than a single neuron, which cannot separate
# XOR. Random starting weights break the tie.
#
# **Marking guide.** "The gradients are zero" earns nothing, since the weights did move.
#
# - (1) You explain the symmetry: equal parameters get equal gradients, and so stay equal.
# - (1) You draw the consequence: in effect there is one hidden neuron, and so one straight
#   boundary, which cannot separate XOR.

# %% [markdown]
# ## Recap
#
# - Automatic differentiation needs only the **local slope** of each operation, and the **chain
#   rule**. It is exact, apart from rounding.
# - **Dual numbers** carry a slope forwards, and take one pass for each input.
# - **Backpropagation** records a graph and goes through it in reverse **topological order**: clear,
#   start from 1, multiply along arrows, add where they meet. One pass serves every input. (In
#   PyTorch the clearing is a separate call, `zero_grad()`, and forgetting it is a classic bug.)
# - A **hidden layer** combines several straight lines, if its neurons start out different.
# - Forwards, backwards, update: the largest networks are trained by the loop that you just wrote.
#
# Your network was tested on the same four corners that it learnt from. Real models must be right
# about samples that they have never seen, and a cost of almost nothing can then be a bad sign: lab
# 9 shows why, and what to do about it. In lab 10 you write this network with whole arrays, and
# train it to read handwritten digits.
#
# **Further reading**
#
# - Karpathy, *micrograd*: a tiny engine much like yours, with a library for networks on top.
# - Baydin, Pearlmutter, Radul and Siskind, "Automatic differentiation in machine learning: a
#   survey" (2018): both modes, and their history.
# - Rumelhart, Hinton and Williams, "Learning representations by back-propagating errors" (1986):
#   the short paper that made the method famous.

# %% [markdown]
# ## Before you hand in
#
# Choose *Kernel > Restart Kernel and Run All Cells*, and save the notebook. The next cell counts
# your points so far, and says what is left to do. Hand in the `.ipynb` file itself, not a PDF.

# %%
from gdutils import progress

progress()
