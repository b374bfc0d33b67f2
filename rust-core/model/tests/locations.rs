#![cfg(test)]

use invaract_model::location::{
    self, Containment, JdbcTable, Location, PathName, Pattern, TableDefaults, TableName, Topic,
};

const SAME: Option<Containment> = Some(Containment::Within(0));
const ABOVE: Option<Containment> = Some(Containment::Above);

fn base() -> PathName {
    PathName::local_root().resolve("file:/jobs/daily")
}

fn reach(pattern: &str, place: Location) -> Option<Containment> {
    let defaults =
        TableDefaults { search_path: vec![("spark_catalog".into(), vec!["default".into()])] };
    Pattern::new(pattern, &base()).containment(&place, &defaults)
}

#[test]
fn paths_match_by_whole_segments() {
    let cases = [
        ("/lake/orders", "file:/lake/orders", SAME),
        ("file:///lake/orders/", "/lake//orders", SAME),
        ("file://localhost/lake/orders", "/lake/orders", SAME),
        ("/lake/tmp/../orders/.", "/lake/orders", SAME),
        ("/lake/orders", "/lake/orders_old", None),
        ("/lake/orders_old", "/lake/orders", None),
        ("/lake/orders", "/lake/Orders", None),
        ("/lake/orders", "/lake/orders/../customers", None),
        ("/lake/orders", "/lake/orders/day=1/a.parquet", Some(Containment::Within(2))),
        ("/lake/orders", "/lake", ABOVE),
        ("/lake/orders", "/", ABOVE),
        ("out/orders", "/jobs/daily/out/orders", SAME),
        ("out/orders", "/elsewhere/out/orders", None),
        ("../weekly", "/jobs/weekly", SAME),
        ("s3://Lake/orders", "s3a://lake/orders", SAME),
        ("s3n://lake/orders", "s3a://key:secret@lake/orders", SAME),
        ("s3://lake/orders", "s3://lake-dev/orders", None),
        ("s3://lake/orders", "gs://lake/orders", None),
        ("/lake/orders", "s3://lake/orders", None),
        ("abfs://raw@acct.dfs.example/o", "abfss://raw@acct.dfs.example/o", SAME),
        ("abfs://raw@acct.dfs.example/o", "abfss://gold@acct.dfs.example/o", None),
        ("wasb://raw@acct/o", "wasbs://raw@acct/o", SAME),
        ("hdfs://nn/o", "hdfs://nn:8020/o", SAME),
        ("hdfs://nn/o", "hdfs://nn:9000/o", None),
        ("/lake/my orders", "/lake/my orders", SAME),
        ("/lake/my%20orders", "/lake/my%20orders", SAME),
        ("/lake/my%20orders", "/lake/my orders", None),
        ("/lake/my orders", "/lake/my%20orders", None),
        ("file:///lake/my%20orders", "/lake/my orders", SAME),
        ("/lake/{a,b}", "/lake/{a,b}", SAME),
        ("/lake/{a,b}", "/lake/a", None),
        ("/lake/größe", "/lake/größe", SAME),
        ("/lake/run_*", "/lake/run_17", SAME),
        ("/lake/*_a_*", "/lake/x_a_y", SAME),
        ("/lake/ab*ba", "/lake/aba", None),
        ("/lake/*/orders", "/lake/eu/orders", SAME),
        ("/lake/*/orders", "/lake/eu/west/orders", None),
        ("/lake/**/orders", "/lake/eu/west/orders", SAME),
        ("/lake/**/orders", "/lake/orders", SAME),
        ("/lake/**", "/lake/a/b", SAME),
        ("/lake/*", "/lake", ABOVE),
    ];
    for (pattern, path, expected) in cases {
        assert_eq!(
            reach(pattern, Location::Path(base().resolve(path))),
            expected,
            "{pattern} and {path}"
        );
    }
}

#[test]
fn a_path_with_no_scheme_is_on_the_default_file_system() {
    let home = PathName::local_root().resolve("hdfs://nn:8020/user/etl");
    for (text, expected) in [
        ("out", "hdfs://nn/user/etl/out"),
        ("/out", "hdfs://nn/out"),
        ("hdfs:///out", "hdfs://nn/out"),
        ("file:///out", "file:/out"),
    ] {
        assert_eq!(home.resolve(text).to_string(), expected);
    }
}

#[test]
fn a_short_table_name_is_completed_as_the_engine_would() {
    let cases = [
        ("gold.orders", "spark_catalog.gold.orders", SAME),
        ("GOLD.`Orders`", "spark_catalog.gold.orders", SAME),
        ("gold.orders", "dev.gold.orders", None),
        ("dev.gold.orders", "dev.gold.orders", SAME),
        ("dev/gold/orders", "dev.gold.orders", SAME),
        ("orders", "spark_catalog.default.orders", SAME),
        ("orders", "spark_catalog.gold.orders", None),
        ("gold.orders", "spark_catalog.gold.orders_old", None),
        ("tmp.*", "spark_catalog.tmp.a", SAME),
        ("tmp", "spark_catalog.tmp.a", Some(Containment::Within(1))),
        ("/gold/orders", "spark_catalog.gold.orders", None),
    ];
    for (pattern, name, expected) in cases {
        let [catalog, database, table] =
            name.split('.').map(str::to_owned).collect::<Vec<_>>().try_into().unwrap();
        let table = TableName { catalog, namespace: vec![database], name: table };
        assert_eq!(reach(pattern, Location::Table(table)), expected, "{pattern} and {name}");
    }
}

#[test]
fn a_jdbc_table_is_its_database_and_its_name() {
    let cases = [
        (
            "jdbc:postgresql://db:5432/shop/orders",
            "jdbc:postgresql://DB:5432/shop?ssl=true",
            "\"Orders\"",
            SAME,
        ),
        (
            "jdbc:jdbc:postgresql://db/shop/public.orders",
            "jdbc:postgresql://db/shop",
            "public.orders",
            SAME,
        ),
        ("jdbc:postgresql://db/shop/orders", "jdbc:postgresql://db/test", "orders", None),
        (
            "jdbc:sqlserver://db;databaseName=shop/orders",
            "jdbc:sqlserver://db;encrypt=true;databaseName=shop",
            "[orders]",
            SAME,
        ),
        (
            "jdbc:sqlserver://db;databaseName=shop/orders",
            "jdbc:sqlserver://db;databaseName=test",
            "orders",
            None,
        ),
        (
            "jdbc:oracle:thin:@//db:1521/shop/orders",
            "jdbc:oracle:thin:etl/pw@//db:1521/shop",
            "ORDERS",
            SAME,
        ),
        ("jdbc:derby:memory:shop/orders", "jdbc:derby:memory:shop;create=true", "orders", SAME),
        ("jdbc:derby:memory:shop/orders", "jdbc:derby:memory:test;create=true", "orders", None),
        ("jdbc:h2:mem:shop/orders", "jdbc:h2:mem:shop", "(SELECT * FROM orders) q", None),
        ("jdbc:h2:mem:shop/*", "jdbc:h2:mem:shop", "(SELECT * FROM orders) q", SAME),
    ];
    for (pattern, url, table, expected) in cases {
        assert_eq!(
            reach(pattern, Location::Jdbc(JdbcTable::new(url, table))),
            expected,
            "{pattern} and {url}"
        );
    }
}

#[test]
fn a_topic_is_on_the_cluster_of_any_of_its_servers() {
    let cases = [
        ("a:9092/orders", "b:9092, A:9092", "orders", SAME),
        ("kafka://a:9092/orders", "SSL://a:9092", "orders", SAME),
        ("a:9092/orders", "b:9092", "orders", None),
        ("a:9092/orders", "a:9092", "orders_old", None),
        ("*/orders.*", "a:9092", "orders.eu", SAME),
    ];
    for (pattern, servers, topic, expected) in cases {
        assert_eq!(
            reach(pattern, Location::Topic(Topic::new(servers, topic))),
            expected,
            "{pattern} and {servers}"
        );
    }
}

#[test]
fn no_form_of_url_keeps_its_password() {
    let forms = [
        ("jdbc:postgresql://etl:PW@db:5432/shop", "jdbc:postgresql://db:5432/shop"),
        ("jdbc:postgresql://db/shop?user=etl&password=PW", "jdbc:postgresql://db/shop"),
        (
            "jdbc:sqlserver://db:1433;password={PW};databaseName=shop",
            "jdbc:sqlserver://db:1433/shop",
        ),
        ("jdbc:oracle:thin:etl/PW@db:1521:shop", "jdbc:oracle:thin:db:1521:shop"),
        ("jdbc:oracle:thin:@//db:1521/shop?password=PW", "jdbc:oracle:thin://db:1521/shop"),
        ("jdbc:db2://db:50000/shop:user=etl;password=PW;", "jdbc:db2://db:50000/shop"),
        ("jdbc:teradata://db/USER=etl,PASSWORD=PW,DATABASE=shop", "jdbc:teradata://db/shop"),
        ("jdbc:h2:mem:shop;PASSWORD=PW", "jdbc:h2:mem:shop"),
    ];
    for password in ["hunter", "hun@ter", "hun/ter", "hun:ter", "hun;ter", "hun?x=ter", "hun@t;er"]
    {
        for (url, database) in forms {
            let url = url.replace("PW", password);
            assert_eq!(JdbcTable::new(&url, "t").to_string(), format!("{database}/t"), "{url}");
            assert_eq!(location::redact(&format!("{url}/t")), format!("{database}/t"), "{url}");
            assert_eq!(location::redact_address(&url), database, "{url}");
        }
    }
    for uri in [
        "s3a://key:hunter@lake/o",
        "s3a://key:hun/ter@lake/o",
        "s3a://hunter@lake/o",
        "s3a://lake/o?sig=hunter",
    ] {
        assert_eq!(location::redact(uri), "s3a://lake/o");
    }
}
