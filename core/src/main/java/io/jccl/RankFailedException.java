package io.jccl;

/** A rank died, left or gave up, so the call cannot finish. It may be this one, if the others have left it out. */
public final class RankFailedException extends CommException {
    private static final long serialVersionUID = 1;

    private final int rank;

    /** Creates the exception. */
    public RankFailedException(int rank, String message) {
        super(message);
        this.rank = rank;
    }

    /** Returns the rank at fault. In a split of an {@link Elastic} job, one outside the split is negative. */
    public int rank() {
        return rank;
    }
}
