"""Brings plain tensors into the forms that JCCL takes."""

from collections.abc import Sequence

import torch


def dense(tensor: torch.Tensor) -> torch.Tensor:
    """Returns the tensor itself if its memory holds its elements in order, and otherwise a copy."""
    if tensor.is_contiguous() and not tensor.is_neg() and not tensor.is_conj():
        return tensor
    return tensor.detach().resolve_conj().resolve_neg().contiguous()


def write_back(copy: torch.Tensor, tensor: torch.Tensor) -> None:
    if copy is not tensor:
        with torch.inference_mode():
            tensor.copy_(copy.view_as(tensor))


def record_use(stream: torch.cuda.Stream, tensors: Sequence[torch.Tensor]) -> None:
    """Keeps the allocator from reusing the memory of CUDA tensors until the stream has done its work on them."""
    for tensor in tensors:
        if not tensor.is_cuda or tensor.is_sparse:
            continue
        if tensor.is_neg() or tensor.is_conj():
            # PyTorch would run record_stream on a copy of such a tensor.
            torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(tensor.untyped_storage()).record_stream(stream)
        else:
            tensor.record_stream(stream)


def concatenation(parts: Sequence[torch.Tensor]) -> torch.Tensor:
    return torch.cat([part.detach().reshape(-1) for part in parts])


def empty_concatenation(parts: Sequence[torch.Tensor]) -> torch.Tensor:
    return parts[0].new_empty(sum(lengths(parts)))


def split_into(whole: torch.Tensor, parts: Sequence[torch.Tensor]) -> None:
    for piece, part in zip(whole.split(lengths(parts)), parts, strict=True):
        write_back(piece, part)


def lengths(parts: Sequence[torch.Tensor]) -> list[int]:
    return [part.numel() for part in parts]


def require_length(parts: Sequence[torch.Tensor], own: torch.Tensor) -> None:
    """Java cannot check this, since it sees only the parts' total length."""
    if any(part.numel() != own.numel() for part in parts):
        raise ValueError(f"Each tensor in the list must have {own.numel()} elements, but they have {lengths(parts)}.")


def unequal_lengths(parts: Sequence[torch.Tensor]) -> list[int]:
    """Returns the lengths, or an empty list if they are all equal."""
    counts = lengths(parts)
    return counts if len(set(counts)) > 1 else []


def split_lengths(tensor: torch.Tensor, rows: Sequence[int], ranks: int) -> list[int]:
    """Returns the elements for each rank, given its rows. An empty list of rows means equal shares."""
    total = tensor.shape[0]
    shares = rows or [total // ranks] * ranks
    if len(shares) != ranks or sum(shares) != total:
        raise ValueError(f"{total} rows do not split into {list(rows) or 'equal shares'} for {ranks} ranks.")
    return [share * tensor.shape[1:].numel() for share in shares]
