package io.jccl.internal.config;

import io.jccl.CommException;
import io.jccl.CommTimeoutException;
import io.jccl.SetupException;
import io.jccl.internal.util.Log;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The environment variables, overridden by the builder's settings, and completed by NCCL's files. Immutable. */
public final class Variables {
    /** A setting's name in a message. Advice to set it holds in any case, and so does a value that is quoted. */
    private static final Pattern BLAMED = Pattern.compile("(?<!\\b[Ss]et )JCCL_([A-Z0-9_]++)(?!=| is \")");

    private final Map<String, String> values;
    private final NcclConf conf;

    /** Takes every value as it is, even an empty one. */
    public Variables(Map<String, String> values) {
        this(values, NcclConf.read(values, NcclConf.SYSTEM_FILE));
    }

    Variables(Map<String, String> values, NcclConf conf) {
        this.values = Map.copyOf(values);
        this.conf = conf;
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
        return new Variables(changed, conf);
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
        return variable.isSharedWithNccl() ? readNccl(variable.ncclName(), parser) : Optional.empty();
    }

    /** Parses a setting by its name without the prefix. It may be a transport's own, which is no {@link Variable}. */
    public <T> Optional<T> read(String name, Function<String, T> parser) {
        return find(name).map(variable -> read(variable, parser)).orElseGet(() -> readNamed("JCCL_" + name, parser));
    }

    /** Parses one of NCCL's variables. A bad value gets a warning and counts as unset. */
    public <T> Optional<T> read(NcclVariable variable, Function<String, T> parser) {
        return readNccl(variable.name(), parser);
    }

    private <T> Optional<T> readNccl(String name, Function<String, T> parser) {
        Optional<String> text = ncclValue(name);
        try {
            return text.map(String::strip).map(parser);
        } catch (IllegalArgumentException e) {
            Log.warn("JCCL ignores " + name + "=" + text.orElseThrow() + inFile(name) + ". " + e.getMessage());
            return Optional.empty();
        }
    }

    /** Returns whether a setting has a value under its JCCL name. */
    public boolean isSet(Variable variable) {
        return values.containsKey(variable.fullName());
    }

    /**
     * Returns the settings that have a value, as sorted {@code NAME=value}, without the job's secret. It selects by
     * name, and not by prefix, since a variable such as NCCL_PLUGIN_TOKEN may be a secret too.
     */
    public List<String> assignments() {
        Stream<String> own = Arrays.stream(Variable.values())
                .filter(variable -> variable != Variable.SECRET && isSet(variable))
                .map(variable -> variable.fullName() + "=" + values.get(variable.fullName()));
        Stream<String> ncclNames = Stream.concat(
                Arrays.stream(Variable.values())
                        .filter(Variable::isSharedWithNccl)
                        .map(Variable::ncclName),
                Arrays.stream(NcclVariable.values()).map(NcclVariable::name));
        Stream<String> nccl = ncclNames.flatMap(name -> ncclValue(name).map(value -> name + "=" + value).stream());
        return Stream.concat(own, nccl).sorted().toList();
    }

    /** Returns the variable of NCCL or PyTorch that a setting has its value from, and its file if it is in one. */
    public Optional<String> twinOf(Variable variable) {
        String own = values.get(variable.fullName());
        String ncclName = variable.ncclName();
        // The benchmarks and the PyTorch backend pass the launcher's numbers on to the builder.
        String pytorch = values.get(variable.name());
        return switch (variable) {
            case RANK, WORLD_SIZE ->
                Optional.of(variable.name()).filter(_ -> pytorch != null && (own == null || own.equals(pytorch)));
            case RENDEZVOUS ->
                Optional.of("MASTER_ADDR:MASTER_PORT")
                        .filter(_ -> own == null && values.keySet().containsAll(Set.of("RANK", "MASTER_ADDR")));
            default ->
                ncclValue(ncclName)
                        .filter(_ -> own == null && variable.isSharedWithNccl())
                        .map(_ -> ncclName + inFile(ncclName));
        };
    }

    /** Returns a message with the variables that the user has set in place of JCCL's names for those settings. */
    public String withUsersNames(String message) {
        return BLAMED.matcher(message)
                .replaceAll(name -> Matcher.quoteReplacement(
                        find(name.group(1)).flatMap(this::twinOf).orElse(name.group())));
    }

    /** Runs a part of start-up. Its errors get {@linkplain #withUsersNames the user's names}. */
    public <T> T withUsersNames(Supplier<T> startUp) {
        try {
            return startUp.get();
        } catch (SetupException | CommTimeoutException e) {
            String message = withUsersNames(String.valueOf(e.getMessage()));
            if (message.equals(e.getMessage())) {
                throw e;
            }
            CommException renamed = e instanceof CommTimeoutException timeout
                    ? new CommTimeoutException(message, timeout.suspects())
                    : new SetupException(message);
            renamed.setStackTrace(e.getStackTrace());
            throw renamed;
        }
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
     * Warns of {@code JCCL_} variables that are no settings, and of what NCCL's files hold in vain. Such variables are
     * not errors, because Kubernetes makes them up for a Service called jccl.
     */
    public void warnOfUnknownNames(Supplier<Stream<String>> transportSettings) {
        conf.warnings().forEach(Log::warn);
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

    private Optional<String> ncclValue(String name) {
        return Optional.ofNullable(values.get(name))
                .or(() -> Optional.ofNullable(conf.entries().get(name)).map(NcclConf.Entry::value))
                .filter(value -> !value.isBlank());
    }

    private String inFile(String ncclName) {
        NcclConf.Entry entry = conf.entries().get(ncclName);
        return entry == null || values.containsKey(ncclName) ? "" : " in " + entry.file();
    }

    private static Optional<Variable> find(String name) {
        return Arrays.stream(Variable.values())
                .filter(variable -> variable.name().equals(name))
                .findFirst();
    }
}
