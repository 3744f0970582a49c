package io.jccl.internal.fabric;

import io.jccl.internal.control.message.CallRecord;

/** A message does not fit its receive. The executor turns this into the exception that users see. */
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

    /** Returns the send as far as its envelope tells. */
    public CallRecord send() {
        return send;
    }
}
