package io.jccl;

import java.util.Arrays;
import java.util.List;

/** Start-up did not finish, or a call made no progress, within the timeout. */
public final class CommTimeoutException extends CommException {
    private static final long serialVersionUID = 1;

    private final int[] suspects;

    /** Creates the exception, with no suspects. */
    public CommTimeoutException(String message) {
        this(message, List.of());
    }

    /** Creates the exception. */
    public CommTimeoutException(String message, List<Integer> suspects) {
        super(message);
        this.suspects = suspects.stream().mapToInt(Integer::intValue).toArray();
    }

    /** Returns the ranks that were absent or silent. There are none if all were waiting, as in a deadlock. */
    public List<Integer> suspects() {
        return Arrays.stream(suspects).boxed().toList();
    }
}
