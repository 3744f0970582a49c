package io.jccl.internal.cli.launch;

import java.io.IOException;
import java.time.Duration;

/** A job's processes, whose exits arrive as {@link LaunchEvent}s. One thread starts them; any may stop them. */
interface Ranks extends AutoCloseable {
    void start() throws IOException;

    /** Returns whether all ranks ended in time. */
    boolean awaitExit(Duration limit);

    /** Sends SIGTERM to the ranks and their descendants, and SIGKILL to those that outlast it. */
    void stop();

    /** Returns the threads that copy the output. They end after the ranks have stopped. */
    OutputThreads output();

    @Override
    void close() throws IOException;
}
