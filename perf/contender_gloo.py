"""The contender for PyTorch's Gloo, whose all-reduce works only in place. contenders.py describes its requests."""

import sys
import time

import torch
import torch.distributed as dist

PERIOD = 4093


def values(owner: int, count: int) -> torch.Tensor:
    period = (1 + (torch.arange(PERIOD) * 7 + owner) % 13).float()
    return period.repeat(count // PERIOD + 1)[:count]


def time_loop(tensor: torch.Tensor, iterations: int, group: dist.ProcessGroup | None = None) -> float:
    """Returns the seconds that so many calls take. compare-torch times every backend with this loop."""
    on_gpu = tensor.is_cuda
    dist.barrier()
    start = time.perf_counter()
    for _ in range(iterations):
        dist.all_reduce(tensor, group=group)
        if on_gpu:
            torch.cuda.synchronize()
    return time.perf_counter() - start


def time_rewritten(tensor: torch.Tensor, iterations: int) -> float:
    return sum(time_loop(tensor.fill_(1), 1) for _ in range(iterations))


def count_wrong(tensor: torch.Tensor, group: dist.ProcessGroup | None = None) -> int:
    """Makes one call on fresh values, and leaves zeros wherever its result was right."""
    time_loop(tensor.copy_(values(dist.get_rank(), len(tensor))), 1, group)
    for owner in range(dist.get_world_size()):
        tensor -= values(owner, len(tensor)).to(tensor.device)
    return int(tensor.count_nonzero())


def main(folder: str, largest_bytes: str, rank: str, ranks: str) -> None:
    dist.init_process_group("gloo", f"file://{folder}/store", rank=int(rank), world_size=int(ranks))
    memory = torch.zeros(int(largest_bytes) // 4)
    with open(f"{folder}/requests{rank}") as requests, open(f"{folder}/answers{rank}", "w") as answers:
        for request in requests:
            size, warmups, iterations, rewrites = map(int, request.split()[1:5])
            tensor = memory[: size // 4]
            if iterations == 0:
                print(count_wrong(tensor), file=answers, flush=True)
            else:
                time_calls = time_rewritten if rewrites else time_loop
                time_calls(tensor, warmups)
                print(time_calls(tensor, iterations), file=answers, flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
