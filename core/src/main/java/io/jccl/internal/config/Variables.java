package io.jccl.internal.config;

import io.jccl.SetupException;
import io.jccl.internal.util.Log;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The environment variables, overridden by the builder's settings. Immutable. */
public final class Variables {
    private final Map<String, String> values;

    /** Takes every value as it is, even an empty one. */
    public Variables(Map<String, String> values) {
        this.values = Map.copyOf(values);
    }

    /** An empty variable counts as unset. */
    public static Variables of(Map<String, String> environment) {
        return new Variables(environment.entrySet().stream()
                .filter(entry -> !entry.getValue().isBlank())
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    public Variables with(Variable variable, String value) {
        Map<String, String> changed = new HashMap<>(values);
        changed.put(variable.fullName(), value);
        return new Variables(changed);
    }

    /**
     * Parses a setting, if it is set. A bad JCCL value is an error. A bad NCCL value may be meant for NCCL alone, so
     * it gets a warning and counts as unset.
     *
     * @param parser throws {@link IllegalArgumentException}, with a message that says what it expected
     */
    public <T> Optional<T> read(Variable variable, Function<String, T> parser) {
        if (isSet(variable)) {
            return readNamed(variable.fullName(), parser);
        }
        String ncclName = "NCCL_" + variable.name();
        String borrowed = variable.isSharedWithNccl() ? values.get(ncclName) : null;
        try {
            return Optional.ofNullable(borrowed).map(String::strip).map(parser);
        } catch (IllegalArgumentException e) {
            Log.warn("JCCL ignores " + ncclName + "=" + borrowed + ". " + e.getMessage());
            return Optional.empty();
        }
    }

    /** Parses a setting by its name without the prefix. It may be a transport's own, which is no {@link Variable}. */
    public <T> Optional<T> read(String name, Function<String, T> parser) {
        return Arrays.stream(Variable.values())
                        .anyMatch(variable -> variable.name().equals(name))
                ? read(Variable.valueOf(name), parser)
                : readNamed("JCCL_" + name, parser);
    }

    /** Returns whether a setting has a value under its JCCL name. */
    public boolean isSet(Variable variable) {
        return values.containsKey(variable.fullName());
    }

    /** Parses any variable, such as a launcher's, if it is set. A bad value is an error. */
    <T> Optional<T> readNamed(String name, Function<String, T> parser) {
        String text = values.get(name);
        try {
            return text == null ? Optional.empty() : Optional.of(parser.apply(text.strip()));
        } catch (IllegalArgumentException e) {
            throw new SetupException("%s is \"%s\". %s".formatted(name, text, e.getMessage()), e);
        }
    }

    /**
     * Warns of {@code JCCL_} variables that are no settings. They are not errors, because Kubernetes makes up such
     * names for a Service called jccl.
     */
    public void warnOfUnknownNames(Supplier<Stream<String>> transportSettings) {
        Set<String> known = new LinkedHashSet<>(
                Arrays.stream(Variable.values()).map(Variable::fullName).toList());
        Set<String> unknown = new TreeSet<>(values.keySet());
        unknown.removeIf(name -> !name.startsWith("JCCL_") || known.contains(name));
        if (!unknown.isEmpty()) {
            transportSettings.get().forEach(name -> known.add("JCCL_" + name));
            unknown.removeAll(known);
        }
        if (!unknown.isEmpty()) {
            Log.warn("JCCL ignores unknown settings: " + String.join(", ", unknown) + ". It knows "
                    + String.join(", ", known) + ".");
        }
    }
}
