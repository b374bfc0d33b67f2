package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.compat.CallStack;
import com.invaract.sparkadapter.observe.Sandboxed;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitterFactory;
import org.apache.hadoop.util.Progressable;

/** Serves every scheme from a folder of the sandbox. Paths keep their names, so verdicts do. */
public final class SandboxFileSystem extends FileSystem {
  private static final FsPermission OPEN = new FsPermission((short) 0777);

  private static final Map<String, String> SAME_STORE =
      Map.of("s3a", "s3", "s3n", "s3", "abfss", "abfs", "wasbs", "wasb");

  /** These read the job's own code, which is no data. Further up a stack, they prove nothing. */
  private static final Pattern READS_CODE =
      Pattern.compile(
          "org\\.apache\\.spark\\.(util\\.DependencyUtils.*|SparkContext\\..*(addFile|addJar|checkRemoteJarFile).*)");

  private static final Pattern PLUMBING =
      Pattern.compile(
          "(org\\.apache\\.hadoop\\.fs|com\\.invaract\\.sparkadapter\\.(sandbox|compat)|java|jdk)\\..*");

  private final RawLocalFileSystem disk =
      new RawLocalFileSystem() {
        /** It would start a process for each file. */
        @Override
        public void setPermission(Path path, FsPermission permission) {}
      };

  private URI uri = URI.create("file:///");
  private Path workingDirectory = new Path("file:" + System.getProperty("user.dir"));

  /** Hadoop casts the file system of {@code file:} to this class's parent. */
  public static final class Local extends LocalFileSystem {
    public Local() {
      super(new SandboxFileSystem());
      setWriteChecksum(false);
      setVerifyChecksum(false);
    }

    @Override
    public File pathToFile(Path path) {
      return ((SandboxFileSystem) getRawFileSystem()).fileOf(path);
    }

    @Override
    public FileStatus[] globStatus(Path pattern) throws IOException {
      PathUses.askedByJob(makeQualified(pattern));
      return super.globStatus(pattern);
    }
  }

  private static final class ForContext extends DelegateToFileSystem {
    ForContext(URI uri, Configuration conf) throws IOException, URISyntaxException {
      super(uri, new SandboxFileSystem(), conf, uri.getScheme(), false);
    }

    @Override
    public void checkPath(Path path) {}
  }

  static void classOf(Call call) {
    String scheme = call.argument(String.class);
    // Hudi wraps the real file system under a scheme of its own.
    if (!scheme.startsWith("hoodie-")) {
      call.answer(scheme.equals("file") ? Local.class : SandboxFileSystem.class);
    }
  }

  static void forContext(Call call) throws IOException, URISyntaxException {
    call.answer(new ForContext(call.argument(URI.class), call.argument(Configuration.class)));
  }

  /** Those of object stores want their own file system. */
  static void committers(Call call) {
    FileOutputCommitterFactory factory = new FileOutputCommitterFactory();
    factory.setConf(call.argument(Configuration.class));
    call.answer(factory);
  }

  /** Returns the frame that has called the file system. */
  static String caller() {
    return CallStack.qualifiedFrames().stream()
        .filter(PLUMBING.asMatchPredicate().negate())
        .findFirst()
        .orElse("java.");
  }

  /** Returns whether the sandbox has a file at or below a path. */
  static boolean hasFiles(Path path) throws IOException {
    File file = new SandboxFileSystem().fileOf(path);
    if (!file.exists()) {
      return false;
    }
    try (Stream<java.nio.file.Path> all = Files.walk(file.toPath())) {
      return all.anyMatch(Files::isRegularFile);
    }
  }

  @Override
  public void initialize(URI name, Configuration conf) throws IOException {
    super.initialize(name, conf);
    setConf(conf);
    disk.initialize(URI.create("file:///"), conf);
    if (!name.getScheme().equals("file")) {
      uri = URI.create(name.getScheme() + "://" + Objects.toString(name.getRawAuthority(), "/"));
      workingDirectory =
          new Path(
              name.getScheme(), name.getAuthority(), "/user/" + System.getProperty("user.name"));
    }
  }

  private File fileOf(Path path) {
    URI full = new Path(workingDirectory, path).toUri();
    File real = new File(full.getPath());
    boolean isLocal = full.getScheme().equals("file");
    if (isLocal && real.toPath().startsWith(Sandboxed.FOLDER)) {
      return real;
    }
    String store = SAME_STORE.getOrDefault(full.getScheme(), full.getScheme());
    String host =
        isLocal || full.getAuthority() == null ? "" : full.getAuthority().replace(":8020", "");
    // A path can climb above its root.
    java.nio.file.Path below = Paths.get("/", full.getPath()).normalize();
    return Paths.get(Sandboxed.FOLDER, "files", store, "@" + host, below.toString()).toFile();
  }

  private Path onDisk(Path path) {
    return new Path("file", null, fileOf(path).getPath());
  }

  /** The same, for what only reads. */
  private Path toRead(Path path) {
    Path full = makeQualified(path);
    if (!fileOf(full).exists()) {
      if (uri.getScheme().equals("file")
          && new File(full.toUri().getPath()).exists()
          && READS_CODE.matcher(caller()).matches()) {
        return full;
      }
      PathUses.askedByJob(full);
    }
    return onDisk(full);
  }

  private static FileStatus statusOf(File file, Path path) throws FileNotFoundException {
    if (!file.exists()) {
      throw new FileNotFoundException("File " + path + " does not exist");
    }
    String user = System.getProperty("user.name");
    long changed = file.lastModified();
    return new FileStatus(
        file.isDirectory() ? 0 : file.length(),
        file.isDirectory(),
        1,
        1 << 25,
        changed,
        changed,
        OPEN,
        user,
        user,
        path);
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    Path full = makeQualified(path);
    if (full.isRoot()) {
      disk.mkdirs(onDisk(full));
    }
    return statusOf(disk.pathToFile(toRead(full)), full);
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    Path full = makeQualified(path);
    File folder = disk.pathToFile(toRead(full));
    File[] files = folder.listFiles();
    if (files == null) {
      return new FileStatus[] {statusOf(folder, full)};
    }
    Arrays.sort(files);
    List<FileStatus> all = new ArrayList<>();
    for (File file : files) {
      try {
        all.add(statusOf(file, new Path(full, new Path(null, null, file.getName()))));
      } catch (FileNotFoundException justRemoved) {
        // A listing leaves it out.
      }
    }
    return all.toArray(new FileStatus[0]);
  }

  @Override
  public FileStatus[] globStatus(Path pattern) throws IOException {
    PathUses.askedByJob(makeQualified(pattern));
    return super.globStatus(pattern);
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    return disk.open(toRead(path), bufferSize);
  }

  @Override
  public FSDataOutputStream create(
      Path path,
      FsPermission permission,
      boolean overwrites,
      int bufferSize,
      short replication,
      long blockSize,
      Progressable progress)
      throws IOException {
    return disk.create(onDisk(path), overwrites, bufferSize, replication, blockSize, progress);
  }

  @Override
  public FSDataOutputStream createNonRecursive(
      Path path,
      FsPermission permission,
      EnumSet<CreateFlag> flags,
      int bufferSize,
      short replication,
      long blockSize,
      Progressable progress)
      throws IOException {
    return create(
        path,
        permission,
        flags.contains(CreateFlag.OVERWRITE),
        bufferSize,
        replication,
        blockSize,
        progress);
  }

  @Override
  public FSDataOutputStream append(Path path, int bufferSize, Progressable progress)
      throws IOException {
    return disk.append(onDisk(path), bufferSize, progress);
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    return disk.rename(onDisk(from), onDisk(to));
  }

  @Override
  public boolean delete(Path path, boolean isRecursive) throws IOException {
    return disk.delete(onDisk(path), isRecursive);
  }

  @Override
  public boolean mkdirs(Path path, FsPermission permission) throws IOException {
    return disk.mkdirs(onDisk(path));
  }

  @Override
  public void setTimes(Path path, long changed, long read) throws IOException {
    disk.setTimes(onDisk(path), changed, read);
  }

  @Override
  public URI getUri() {
    return uri;
  }

  @Override
  public String getScheme() {
    return uri.getScheme();
  }

  /** Hadoop would look the host up. */
  @Override
  public String getCanonicalServiceName() {
    return null;
  }

  @Override
  protected void checkPath(Path path) {}

  @Override
  public Path getWorkingDirectory() {
    return workingDirectory;
  }

  @Override
  public void setWorkingDirectory(Path path) {
    workingDirectory = makeQualified(path);
  }
}
