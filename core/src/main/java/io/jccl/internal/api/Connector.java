package io.jccl.internal.api;

import io.jccl.AllGather;
import io.jccl.Communicator;
import io.jccl.KeyValueStore;
import io.jccl.SetupException;
import io.jccl.internal.config.Variables;
import java.util.List;
import java.util.ServiceLoader;

/** The implementation behind {@link io.jccl.CommunicatorBuilder}, which lives in the collectives module. */
public interface Connector {
    static Connector load() {
        return ServiceLoader.load(Connector.class, Connector.class.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new SetupException("The class path lacks io.jccl:jccl-collectives. Add it."));
    }

    String newId(Variables variables);

    Communicator connect(Variables variables);

    Communicator connect(Variables variables, String id);

    Communicator connect(Variables variables, AllGather allGather);

    Communicator connect(Variables variables, KeyValueStore store, String keyPrefix);

    List<Communicator> connectLocally(Variables variables, int size);
}
