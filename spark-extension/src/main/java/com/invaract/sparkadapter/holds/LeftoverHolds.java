package com.invaract.sparkadapter.holds;

import com.invaract.sparkadapter.catalog.TableRef;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** The holds that any run has left beside a table's folder, or beside that of its database. */
final class LeftoverHolds {
  private static final int MAX_LEVELS_UP = 1;

  private final TableRef table;
  private final Configuration hadoop;

  /** Null if the table has none. */
  private final Path folder;

  LeftoverHolds(SparkSession session, TableRef table) throws Exception {
    this.table = table;
    hadoop = session.sessionState().newHadoopConf();
    folder = table.folder();
  }

  Map<String, Object> describe() throws Exception {
    List<Object> found = new ArrayList<>();
    for (int levelsUp = 0; levelsUp < levels(); levelsUp++) {
      Path all = HoldFolder.parentOfAll(folder, levelsUp);
      FileSystem files = all.getFileSystem(hadoop);
      for (FileStatus entry : files.exists(all) ? files.listStatus(all) : new FileStatus[0]) {
        String name = entry.getPath().getName();
        if (entry.isDirectory() && name.startsWith("_")) {
          found.add(new HoldFolder(hadoop, folder, levelsUp, name.substring(1)).describe(entry));
        }
      }
    }
    return Map.of("holds", found, "tableExists", !found.isEmpty() && table.exists());
  }

  void delete(String id, boolean inPlace) throws IOException {
    for (int levelsUp = 0; levelsUp < levels(); levelsUp++) {
      HoldFolder hold = new HoldFolder(hadoop, folder, levelsUp, id);
      if (inPlace && levelsUp == 0) {
        hold.deleteOlderFilesIn(folder);
      }
      for (String partition : hold.externalPartitions()) {
        new HoldFolder(hadoop, new Path(partition), 0, id).delete(false);
      }
      hold.delete(false);
    }
  }

  private int levels() {
    return folder == null ? 0 : Math.min(folder.depth(), MAX_LEVELS_UP + 1);
  }
}
