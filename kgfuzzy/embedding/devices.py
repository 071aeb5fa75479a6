"""Where training runs: the device, the other processes under torchrun, and CUDA graphs."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, distributed

from kgfuzzy.errors import KgfuzzyError, UsageError


def chosen(name: str | None) -> torch.device:
    """CUDA where there is one. Under torchrun, each process takes its own GPU and joins the others."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError:
        device = torch.device("meta")
    if device.type not in ("cpu", "cuda"):
        raise UsageError(f"--device cannot be '{name}'. Choose cpu, cuda or cuda:N.")
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) if device.index is None else device.index)
        if device.index >= torch.cuda.device_count():
            raise KgfuzzyError(f"torch finds no GPU {device}. Use --device cpu, or install a CUDA build of torch.")
        torch.cuda.set_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) > 1 and not distributed.is_initialized():
        from datetime import timedelta

        # The others wait while the first process prepares the store.
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=timedelta(hours=6))
    return device


def processes() -> tuple[int, int]:
    """This process's rank, and how many there are."""
    return (distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else (0, 1)


def from_first(make: Callable[[], Any]) -> Any:
    """What `make` returns in the first process, which alone runs it."""
    rank, count = processes()
    box = [make() if rank == 0 else None]
    if count > 1:
        distributed.broadcast_object_list(box)
    return box[0]


@contextmanager
def tuned() -> Iterator[None]:
    """Quick arithmetic for training, and a useful message when memory runs out."""
    cuda, cpu = torch.backends.cuda.matmul, torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before = cuda.fp32_precision, cpu.fp32_precision
    cuda.fp32_precision, cpu.fp32_precision = "tf32", "bf16"  # each is used only by hardware that gains from it
    torch.set_flush_denormal(True)
    torch.empty(31 << 20, dtype=torch.uint8)  # once it has freed a block this large, glibc reuses a step's memory
    try:
        yield
    except RuntimeError as error:
        if not isinstance(error, torch.OutOfMemoryError) and "allocate memory" not in str(error):
            raise
        raise KgfuzzyError("Training ran out of memory. Lower --batch, --negatives or --dimension.") from None
    finally:
        torch.set_flush_denormal(False)
        cuda.fp32_precision, cpu.fp32_precision = before


class Replayed:
    """Runs a step of fixed shapes. On CUDA, once warm, it replays the step's kernels as one graph."""

    WARM_UP = 3

    def __init__(self, step: Callable[..., None], device: torch.device) -> None:
        self.step, self.calls = step, 0
        self.stream = torch.cuda.Stream() if device.type == "cuda" and processes()[1] == 1 else None

    def __call__(self, *inputs: Tensor) -> None:
        self.calls += 1
        if self.stream is None:
            return self.step(*inputs)
        if self.calls <= self.WARM_UP:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                self.step(*inputs)
            return torch.cuda.current_stream().wait_stream(self.stream)
        if self.calls == self.WARM_UP + 1:
            self.inputs, self.graph = [tensor.clone() for tensor in inputs], torch.cuda.CUDAGraph()
            collecting = gc.isenabled()
            gc.disable()  # freeing an earlier trainer's graph in the middle of a capture would break the capture
            try:
                with torch.cuda.graph(self.graph, stream=self.stream):
                    self.step(*self.inputs)
            finally:
                if collecting:
                    gc.enable()
        for fixed, tensor in zip(self.inputs, inputs):
            fixed.copy_(tensor)
        return self.graph.replay()
