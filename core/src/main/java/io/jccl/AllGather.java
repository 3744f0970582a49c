package io.jccl;

import java.util.List;

/** The caller's own all-gather of short strings, through which ranks find each other when they connect. */
@FunctionalInterface
public interface AllGather {
    /**
     * Returns every rank's string, in any order. It is called twice, on the connecting thread, and must have a timeout
     * of its own. The strings hold addresses, never the secret.
     */
    List<String> exchange(String mine) throws Exception;
}
