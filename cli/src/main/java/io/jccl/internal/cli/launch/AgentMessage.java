package io.jccl.internal.cli.launch;

import java.util.List;

/**
 * What a launcher and its agent tell each other. The launcher has no word for "stop": it hangs up, so that its death
 * has the same effect. Bytes are in Base64.
 */
sealed interface AgentMessage {
    /**
     * An agent's first.
     *
     * @param build the hash of its sources
     * @param port reserved for the rendezvous
     * @param sshConnection the variable of that name: the client's address and port, and the server's
     */
    record Ready(String build, int port, String sshConnection) implements AgentMessage {}

    /** The launcher's first. */
    record Start(Program program, NewJob job, List<Integer> ranks) implements AgentMessage {}

    /** An agent cannot start its ranks. */
    record CannotStart(String reason) implements AgentMessage {}

    /**
     * An agent sends this now and then, and expects no answer. If the launcher's host has vanished, nothing
     * acknowledges the bytes, so TCP ends the connection. A suspended launcher loses nothing, because its kernel still
     * does.
     */
    record Heartbeat() implements AgentMessage {}

    record Output(int rank, OutputSink.Channel channel, String bytes) implements AgentMessage {}

    record Exit(int rank, long pid, int status) implements AgentMessage {}

    /** Input is sent only when asked for, so an agent is always free to notice that the launcher has hung up. */
    record InputWanted() implements AgentMessage {}

    /** For rank 0. No bytes mean the end. */
    record Input(String bytes) implements AgentMessage {}
}
