package io.jccl;

/**
 * Communication failed. Subclasses name the cause. After one of the {@link Operations} has thrown it, the call's output
 * is undefined, and every later call on that communicator fails too. {@link Communicator#shrink} gives the survivors a
 * new communicator. A failure to allocate or copy involves no other rank, and does not end the job.
 */
public class CommException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public CommException(String message) {
        super(message);
    }

    /** Creates the exception with what led to it. */
    public CommException(String message, Throwable cause) {
        super(message, cause);
    }
}
