"""Route requests at a quality floor, restart, and carry on. The two models are simulated."""

import random
import tempfile
from pathlib import Path

from rl_commons import Provider, ProviderSelector

PASS_RATES = {
    "Write a short greeting": {"large": 0.95, "small": 0.93},
    "Prove this theorem": {"large": 0.85, "small": 0.25},
}
world = random.Random(0)

selector = ProviderSelector(
    [
        Provider(name="large", input_price=5.00, output_price=15.00),
        Provider(name="small", input_price=0.15, output_price=0.60),
    ],
    baseline="large",
    floor=0.95,
    baseline_quality=0.9,
    seed=0,
)
for prompt in world.choices(list(PASS_RATES), k=3000):
    decision = selector.choose(prompt)
    passed = world.random() < PASS_RATES[prompt][decision.provider]
    selector.feedback(decision.id, float(passed), output_tokens=120)

with tempfile.TemporaryDirectory() as folder:
    selector.save(Path(folder, "selector.safetensors"))
    selector = ProviderSelector.load(Path(folder, "selector.safetensors"))

metrics = selector.get_metrics()
print(f"served {metrics['served']} at a mean quality of {metrics['mean_quality']:.3f}")
for prompt in PASS_RATES:
    print(f"{prompt} -> {selector.choose(prompt).provider}")
