package io.jccl.internal.api;

import io.jccl.AllGather;
import io.jccl.Communicator;
import io.jccl.KeyValueStore;
import io.jccl.SetupException;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;

/**
 * The implementation behind {@link io.jccl.CommunicatorBuilder}, which lives in the collectives module. Each method
 * gets the settings by the names of their environment variables, and must not keep that map.
 */
public interface Connector {
    static Connector load() {
        return ServiceLoader.load(Connector.class, Connector.class.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new SetupException("The class path lacks io.jccl:jccl-collectives. Add it."));
    }

    String newId(Map<String, String> settings);

    Communicator connect(Map<String, String> settings);

    Communicator connect(Map<String, String> settings, String id);

    Communicator connect(Map<String, String> settings, AllGather allGather);

    Communicator connect(Map<String, String> settings, KeyValueStore store, String keyPrefix);

    List<Communicator> connectLocally(Map<String, String> settings, int size);
}
