package io.jccl;

/** A rank died, left or aborted, so the call cannot finish. It is this rank if the others have gone on without it. */
public final class RankFailedException extends CommException {
    private static final long serialVersionUID = 1;

    private final int rank;

    /** Creates the exception. */
    public RankFailedException(int rank, String message) {
        super(message);
        this.rank = rank;
    }

    /** Returns the failed rank. In a split of an {@link Elastic} job, it is negative for a rank outside the split. */
    public int rank() {
        return rank;
    }
}
