import numpy as np

network_epoch = network_gradient = new_params = ...  # From the notebook.


# %%
def learn_digits(X, y, params):
    # No shuffle, and a rate that falls.
    for rate in np.linspace(1, 0.2, 4):
        params = network_epoch(X, y, params, np.arange(len(X)), 60, rate, network_gradient)
    return tuple(np.asarray(array).tolist() for array in params)


# %%
def learn_digits(images, labels, start):
    # Momentum on whole batches, in place and in float32.
    network = [np.float32(array) for array in start]
    velocities = [np.zeros_like(array) for array in network]
    for _ in range(25):
        slopes = network_gradient(np.float32(images), labels, network)
        for array, velocity, slope in zip(network, velocities, slopes):
            velocity[:] = 0.8 * velocity - slope
            array += velocity
    return network


# %%
def learn_digits(X, y, params):
    # Starting weights of its own, and batches drawn at random.
    rng = np.random.RandomState(1)
    params = new_params(64, 32, 10, rng)
    for _ in range(150):
        rows = rng.randint(len(X), size=64)
        params = [p - 0.8 * s for p, s in zip(params, network_gradient(X[rows], y[rows], params))]
    return params
