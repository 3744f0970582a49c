package io.jccl.internal.setup;

import io.jccl.internal.algorithm.LinkCosts;
import io.jccl.internal.model.Tuning;
import io.jccl.spi.TransportProvider;
import java.util.Comparator;
import java.util.List;
import java.util.ServiceLoader;
import java.util.stream.Stream;

/** Finds the transports on JCCL's class path. */
public final class TransportProviders {
    /** The name in {@code JCCL_TRANSPORT} for direct access between GPUs, which has no links and so no provider. */
    static final String GPU = "nvlink";

    private TransportProviders() {}

    /** Returns them, best first. */
    static List<TransportProvider> load() {
        return ServiceLoader.load(TransportProvider.class, TransportProvider.class.getClassLoader()).stream()
                .map(ServiceLoader.Provider::get)
                .sorted(Comparator.comparingInt(TransportProvider::order).thenComparing(TransportProvider::name))
                .toList();
    }

    /** Returns every name that {@code JCCL_TRANSPORT} may list. */
    static List<String> names() {
        return Stream.concat(load().stream().map(TransportProvider::name), Stream.of(GPU))
                .toList();
    }

    /** Returns the names of the transports' own settings. */
    public static Stream<String> settings() {
        return load().stream().flatMap(provider -> provider.settings().stream());
    }

    /** Returns the costs that a tool assumes, with no job to ask, for the transports that a tuning was measured on. */
    public static LinkCosts presumedCosts(Tuning tuning) {
        List<String> words = List.of(tuning.layout().split(",? "));
        return LinkCosts.defaults(tuning.equals(Tuning.NONE)
                || load().stream().anyMatch(provider -> provider.sharesMemory() && words.contains(provider.name())));
    }
}
