package io.jccl.internal.setup;

import java.io.IOException;

/** A place for a job id, which all ranks of one job can find. Its {@code toString} says where, for messages. */
interface JobIdStore {
    /** Replaces the id. An empty one removes it. */
    void post(String jobId) throws IOException;

    /** Returns the id, or an empty string if there is none. */
    String read() throws IOException;
}
