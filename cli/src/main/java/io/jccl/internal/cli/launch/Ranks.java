package io.jccl.internal.cli.launch;

import java.io.IOException;
import java.time.Duration;

/** A job's processes, which tell of their ends by {@link LaunchEvent}s. One thread starts them; any may stop them. */
interface Ranks extends AutoCloseable {
    void start() throws IOException;

    /** Returns whether all ranks ended in time. */
    boolean awaitExit(Duration limit);

    /** Sends SIGTERM to the ranks and their descendants, and SIGKILL to those that outlast it. */
    void stop();

    /** Returns the threads that carry the output, which end after the ranks have been stopped. */
    OutputThreads output();

    @Override
    void close() throws IOException;
}
