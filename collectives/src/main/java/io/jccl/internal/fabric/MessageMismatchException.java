package io.jccl.internal.fabric;

import io.jccl.internal.control.message.CallRecord;

/** A message differs from its receive in count or type. The progress engine turns this into the user's exception. */
public final class MessageMismatchException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient CallRecord receive;
    private final transient CallRecord send;

    public MessageMismatchException(CallRecord receive, CallRecord send) {
        this.receive = receive;
        this.send = send;
    }

    public CallRecord receive() {
        return receive;
    }

    /** Returns the send, as far as its envelope describes it. */
    public CallRecord send() {
        return send;
    }
}
