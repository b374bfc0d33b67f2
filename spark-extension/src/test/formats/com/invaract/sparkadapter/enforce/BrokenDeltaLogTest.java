package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.TableFormat;
import java.io.File;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.delta.DeltaLog;
import org.junit.jupiter.api.Test;

/** A Delta table whose log is corrupt still has a folder, and can still be cleared away. */
class BrokenDeltaLogTest {
  @Test
  void isDroppedOnlyWhereThatIsAllowed() throws Exception {
    Job job = TableFormat.DELTA.given("CREATE TABLE t (id INT) $USING LOCATION '$DIR/t'");
    FileUtils.deleteDirectory(new File(job.path("t/_delta_log")));
    job.file("t/_delta_log/00000000000000000000.json", "{}");
    DeltaLog.clearCache();
    TableCatalog catalog =
        (TableCatalog) Reflect.get(job.admin.sessionState(), "catalogManager", "currentCatalog");
    Table table = catalog.loadTable(Identifier.of(new String[] {job.database}, "t"));
    assertThatThrownBy(table::properties).hasMessageContaining("DELTA_");

    TableFormat.DELTA.under(job, "outputs: [{name: t, location: $DIR/t, saveMode: append}]");
    job.refuses("DROP TABLE t", "OUTPUT_SAVE_MODE_MISMATCH");
    job.refuses(
        "CREATE OR REPLACE TABLE t USING delta AS SELECT 1 id", "OUTPUT_SAVE_MODE_MISMATCH");
    TableFormat.DELTA.under(job, "outputs: [{name: t, location: $DIR/t, saveMode: overwrite}]");
    job.sql("DROP TABLE t");

    assertThat(job.admin.sql("SHOW TABLES").collectAsList()).isEmpty();
  }
}
