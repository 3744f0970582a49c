"""JCCL's exceptions, and the result by which Bridge.java reports each."""

import torch.distributed


class CommError(torch.distributed.DistBackendError):
    """A call has failed. The message says why, and which rank of the group is at fault."""


class RankFailedError(CommError):
    """Another rank has died or left."""


class CommTimeoutError(CommError):
    """A call has made no progress for the group's timeout."""


class CallMismatchError(CommError):
    """The ranks have made different calls."""


BY_RESULT: dict[int, type[CommError]] = {
    -1: CommError,
    -2: RankFailedError,
    -3: CommTimeoutError,
    -4: CallMismatchError,
}
