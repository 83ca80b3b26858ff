"""Small mixed-precision models: weights and products in bf16, and norms, softmax and losses in f32."""

import jax
import jax.numpy as jnp
from jax import lax

BF16, F32 = jnp.bfloat16, jnp.float32
TOKENS, WIDTH, HEADS, EXPERTS = 64, 128, 4, 8


def _narrow(*shape):
    return jax.ShapeDtypeStruct(shape, BF16)


def _wide(*shape):
    return jax.ShapeDtypeStruct(shape, F32)


def _normalized(x):
    x = x.astype(F32)
    return (x * lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-6)).astype(BF16)


def transformer():
    def heads(x):
        return x.reshape(TOKENS, HEADS, -1).transpose(1, 0, 2)

    def forward(x, layers):
        for attention, out, up, down in layers:
            query, key, value = map(heads, jnp.split(_normalized(x) @ attention, 3, axis=-1))
            scores = jnp.einsum("hqd,hkd->hqk", query, key).astype(F32) * (HEADS / WIDTH) ** 0.5
            mixed = (jax.nn.softmax(scores).astype(BF16) @ value).transpose(1, 0, 2).reshape(TOKENS, WIDTH)
            x += (mixed @ out).astype(F32)
            x += (jax.nn.gelu((_normalized(x) @ up).astype(F32)).astype(BF16) @ down).astype(F32)
        return x

    sizes = ((WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH))
    return forward, (_wide(TOKENS, WIDTH), [[_narrow(*shape) for shape in sizes]] * 2)


def cnn_gradient():
    def loss(filters, images):
        for weights in filters:
            narrow = images.astype(BF16), weights.astype(BF16)
            images = lax.conv_general_dilated(*narrow, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
            images = jax.nn.silu(images.astype(F32))
        return (images * images).sum()

    return jax.grad(loss), ([_wide(3, 3, 16, 16)] * 3, _wide(4, 16, 16, 16))


def router():
    """It picks experts by comparing with a narrow maximum, which a careless pass breaks."""

    def forward(x, gate, experts):
        x = _normalized(x)
        logits = x @ gate
        chosen = (logits.astype(F32) == logits.max(-1, keepdims=True).astype(F32)).astype(F32)
        outputs = jnp.einsum("td,edf->tef", x, experts).astype(F32)
        return (outputs * chosen[..., None]).sum(1) / jnp.maximum(chosen.sum(-1, keepdims=True), 1)

    return forward, (_wide(4 * TOKENS, WIDTH), _narrow(WIDTH, EXPERTS), _narrow(EXPERTS, WIDTH, WIDTH))


def scan():
    """A linear recurrence, as in a state-space layer, whose state is rounded in each iteration."""

    def forward(inputs, decay):
        kept = jax.nn.sigmoid(decay + 4)

        def iteration(state, x):
            return (kept * state.astype(F32) + x).astype(BF16), None

        return lax.scan(iteration, jnp.zeros(inputs.shape[1:], BF16), inputs)[0].astype(F32)

    return forward, (_wide(256, 32, 4 * WIDTH), _wide(4 * WIDTH))


def stablehlo(model):
    function, arguments = model()
    return jax.jit(function).lower(*arguments).as_text()


JAX_MODELS = (transformer, cnn_gradient, router, scan)
