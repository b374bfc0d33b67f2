package com.invaract.verification.bridge;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Loads the core's shared library, from a path that the user names or out of the jar. */
final class NativeLoader {
  static final String PATH_PROPERTY = "invaract.library.path";
  static final String PATH_VARIABLE = "INVARACT_LIBRARY_PATH";

  private static final String RESOURCES = "/com/invaract/native/";

  private NativeLoader() {}

  /** Loads the library, or throws with the cause in plain words. */
  static void load() throws IOException {
    String explicit = System.getProperty(PATH_PROPERTY, System.getenv(PATH_VARIABLE));
    if (explicit == null || explicit.isEmpty()) {
      loadBundled();
      return;
    }
    try {
      System.load(new File(explicit).getAbsolutePath());
    } catch (UnsatisfiedLinkError e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /** Returns the version of the core that this jar was built with. */
  static String version() throws IOException {
    try (InputStream in = resource("version.txt", "the jar lacks its version file")) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8).trim();
    }
  }

  private static void loadBundled() throws IOException {
    String name = System.mapLibraryName("invaract");
    String platform = platform();
    byte[] library;
    try (InputStream in = resource(platform + "/" + name, "the jar has no build for " + platform)) {
      library = in.readAllBytes();
    }
    Map<String, List<String>> foldersByCause = new LinkedHashMap<>();
    for (String parent : foldersToTry()) {
      try {
        loadCopy(library, Path.of(parent), name);
        return;
      } catch (IOException | InvalidPathException | UnsatisfiedLinkError e) {
        // The copy's own path differs each time, and says nothing more than its folder does.
        String cause = e.toString().replaceAll("/\\S*invaract-\\d+/", "");
        foldersByCause.computeIfAbsent(cause, it -> new ArrayList<>()).add(parent);
      }
    }
    List<String> failures = new ArrayList<>();
    foldersByCause.forEach(
        (cause, folders) ->
            failures.add("from " + String.join(", ", folders) + " (" + cause + ")"));
    throw new IOException("it would not load " + String.join(", nor ", failures));
  }

  // Each class loader needs a copy of its own: the JVM will not load one file twice.
  private static void loadCopy(byte[] library, Path parent, String name) throws IOException {
    Path folder = Files.createTempDirectory(parent, "invaract-");
    Path file = folder.resolve(name);
    try {
      Files.write(file, library);
      System.load(file.toAbsolutePath().toString());
    } finally {
      Files.deleteIfExists(file);
      Files.deleteIfExists(folder);
    }
  }

  // Hardened hosts mount the temporary folder noexec.
  private static Set<String> foldersToTry() {
    Set<String> folders = new LinkedHashSet<>();
    for (String property : List.of("java.io.tmpdir", "user.dir", "user.home")) {
      folders.add(System.getProperty(property));
    }
    folders.addAll(List.of("/var/tmp", "/dev/shm"));
    return folders;
  }

  private static String platform() {
    String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String arch = System.getProperty("os.arch");
    return (os.startsWith("mac") ? "macos" : os)
        + "-"
        + arch.replace("amd64", "x86_64").replace("arm64", "aarch64");
  }

  private static InputStream resource(String name, String whenMissing) throws IOException {
    InputStream in = NativeLoader.class.getResourceAsStream(RESOURCES + name);
    if (in == null) {
      throw new IOException(whenMissing);
    }
    return in;
  }
}
