package io.jccl;

import org.jspecify.annotations.Nullable;

/** A store that all ranks can reach, and through which they find each other when they connect. */
public interface KeyValueStore {
    /** Stores a short value. Values hold addresses, never the secret. */
    void put(String key, String value) throws Exception;

    /** Returns a key's value without waiting for it, or null if no rank has put it yet. */
    @Nullable
    String get(String key) throws Exception;
}
