package io.jccl.internal.control.message;

import io.jccl.CallMismatchException;
import io.jccl.CommAbortedException;
import io.jccl.CommException;
import io.jccl.CommTimeoutException;
import io.jccl.RankFailedException;
import io.jccl.SetupException;
import java.util.List;

/**
 * Why a job cannot go on. The first rank to know tells all others, so that all report the same root cause.
 *
 * @param culprits the rank at fault, or for a timeout those that were silent or absent
 */
public record Failure(Kind kind, List<Integer> culprits, String text) implements ControlMessage {
    /** Decides the exception. */
    public enum Kind {
        RANK,
        ABORT,
        MISMATCH,
        TIMEOUT,
        SETUP
    }

    public static Failure ofRank(int rank, String text) {
        return new Failure(Kind.RANK, List.of(rank), text);
    }

    public static Failure abort(int rank, String text) {
        return new Failure(Kind.ABORT, List.of(rank), text);
    }

    public static Failure mismatch(String text) {
        return new Failure(Kind.MISMATCH, List.of(), text);
    }

    public static Failure timeout(List<Integer> suspects, String text) {
        return new Failure(Kind.TIMEOUT, suspects, text);
    }

    public static Failure setup(String text) {
        return new Failure(Kind.SETUP, List.of(), text);
    }

    /** Returns the ranks that have caused a timeout, and so are not given another in the vote. */
    public List<Integer> suspects() {
        return kind == Kind.TIMEOUT ? culprits : List.of();
    }

    /** Returns the exception for rank {@code observer} to throw. */
    public CommException toException(int observer) {
        int rank = culprits.isEmpty() ? observer : culprits.getFirst();
        return switch (kind) {
            case RANK -> new RankFailedException(rank, text);
            case ABORT -> rank == observer ? new CommAbortedException(text) : new RankFailedException(rank, text);
            case MISMATCH -> new CallMismatchException(text);
            case TIMEOUT -> new CommTimeoutException(text, culprits);
            case SETUP -> new SetupException(text);
        };
    }
}
