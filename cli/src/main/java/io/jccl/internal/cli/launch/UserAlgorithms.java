package io.jccl.internal.cli.launch;

import io.jccl.schedule.Algorithm;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A user's algorithms, compiled so that this command and the ranks find them with {@link java.util.ServiceLoader}.
 *
 * @param classes compiled from source files, and {@linkplain TemporaryFolder#pack packed}
 * @param libraries what follows JCCL on the class path
 * @param loader loads both the classes and the libraries
 * @param classOfFile the algorithm that each source file holds
 */
public record UserAlgorithms(
        Map<String, String> classes, String libraries, ClassLoader loader, Map<Path, Class<?>> classOfFile) {
    /**
     * Compiles the files.
     *
     * @throws LaunchException if one does not compile, or does not hold one algorithm
     */
    public static UserAlgorithms of(List<Path> files, @Nullable String classPath) throws IOException {
        String libraries = classPath == null ? "" : File.pathSeparator + classPath;
        if (files.isEmpty()) {
            return new UserAlgorithms(Map.of(), libraries, loaderOf(libraries), Map.of());
        }
        try (TemporaryFolder folder = TemporaryFolder.create()) {
            ClassLoader loader = loaderOf(folder.path() + libraries);
            Map<Path, Class<?>> classOfFile = new LinkedHashMap<>();
            for (Path file : files) {
                var unit = SourceProgram.compile(file, JavaCommand.libraryClassPath() + libraries, folder.path());
                Class<?> algorithm = algorithmAmong(SourceProgram.classes(unit, _ -> true), loader, file);
                if (classOfFile.containsValue(algorithm)) {
                    throw new LaunchException("Two files have the class " + algorithm.getName() + ". Rename one.");
                }
                classOfFile.put(file, algorithm);
            }
            Path services = Files.createDirectories(folder.path().resolve("META-INF/services"));
            Files.write(
                    services.resolve(Algorithm.class.getName()),
                    classOfFile.values().stream().map(Class::getName).toList());
            return new UserAlgorithms(folder.pack(), libraries, loader, classOfFile);
        }
    }

    private static Class<?> algorithmAmong(List<String> names, ClassLoader loader, Path file) {
        for (String name : names) {
            try {
                Class<?> type = Class.forName(name, false, loader);
                if (Algorithm.class.isAssignableFrom(type) && Modifier.isPublic(type.getModifiers())) {
                    return type;
                }
            } catch (ClassNotFoundException e) {
                throw new LaunchException("The class " + name + " of " + file + " cannot be loaded.", e);
            }
        }
        throw new LaunchException(file + " has no public class that implements " + Algorithm.class.getName() + ".");
    }

    private static ClassLoader loaderOf(String classPath) throws IOException {
        List<URL> urls = new ArrayList<>();
        for (String entry : classPath.split(File.pathSeparator, -1)) {
            if (!entry.isEmpty()) {
                if (!Files.exists(Path.of(entry))) {
                    throw new LaunchException("The class path names " + entry + ", which does not exist.");
                }
                urls.add(Path.of(entry).toUri().toURL());
            }
        }
        return new URLClassLoader(urls.toArray(URL[]::new), UserAlgorithms.class.getClassLoader());
    }
}
