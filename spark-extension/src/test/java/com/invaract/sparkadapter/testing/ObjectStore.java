package com.invaract.sparkadapter.testing;

import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** The local disk under the scheme {@code store}, on which the gate must take a move for a copy. */
public final class ObjectStore extends LocalDisk.Raw {
  /** The source of each move into a hold. */
  public static final List<String> COPIED = new CopyOnWriteArrayList<>();

  /** A move fails if its target has this in its path. */
  public static volatile String denied;

  /** Returns a job whose database lies on this store. */
  public static Job job(Engine engine) {
    COPIED.clear();
    denied = null;
    return new Job(engine)
        .given(
            "USE default",
            "DROP DATABASE $DB",
            "CREATE DATABASE $DB LOCATION 'store:$DIR/warehouse'",
            "USE $DB");
  }

  @Override
  public URI getUri() {
    return URI.create("store:///");
  }

  @Override
  public String getScheme() {
    return "store";
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    if (denied != null && to.toString().contains(denied)) {
      throw new java.nio.file.AccessDeniedException(to.toString());
    }
    if (to.toString().contains("/_invaract")) {
      COPIED.add(from.getName());
    }
    return super.rename(from, to);
  }

  // That of the local disk finds its permissions only under the scheme `file`.
  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    FileStatus it = super.getFileStatus(path);
    return new FileStatus(
        it.getLen(),
        it.isDirectory(),
        1,
        it.getBlockSize(),
        it.getModificationTime(),
        makeQualified(path));
  }
}
