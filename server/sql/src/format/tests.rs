use expect_test::{Expect, expect};
use itertools::Itertools;

use super::*;

/// `${…}` is a hole, and may not nest.
fn formatted(typed: &str) -> Result<String, Unformatted> {
    let (mut sql, mut anchors) = (String::new(), vec![(0, 0)]);
    let mut rest = typed;
    while let Some((before, after)) =
        rest.split_once("${").and_then(|(before, hole)| Some((before, hole.split_once('}')?.1)))
    {
        sql += before;
        sql += HOLE_PREFIX;
        rest = after;
        anchors.push((sql.len(), typed.len() - rest.len()));
    }
    sql += rest;
    let place =
        |offset: usize| anchors.iter().rfind(|anchor| anchor.0 <= offset).map(|it| it.1 + offset - it.0).unwrap();
    let typed = |range: TextRange| &typed[place(range.start().into())..place(range.end().into())];
    let is_directive = |comment: &str| comment.contains("keep");
    format(&Source { sql: &sql, typed: &typed, is_directive, indentation: 0, line_break: "\n" })
}

#[track_caller]
fn check(typed: &str, expected: Expect) {
    let once = formatted(typed).unwrap();
    expected.assert_eq(&once);
    assert_eq!(formatted(&once).unwrap(), once, "it does not settle");
}

#[track_caller]
fn check_unchanged(typed: &str) {
    assert_eq!(formatted(typed).unwrap(), typed.trim());
}

#[test]
fn clauses_columns_and_join_conditions_get_lines() {
    check(
        "with a as (select x,y from t where x>1 and y in(1,2)),b as(${body}) select distinct a.x,count( * ) as N,\
         safe.parse_date('%Y',Y) d, -a.y+1 z from a left outer join ${ref('b')} b on a.x=b.x and (a.y=b.y or a.y is null) \
         cross join unnest([1,2]) n join c using(x) group by 1,2 having count(*)>1 \
         qualify row_number()over(partition by x order by y desc rows between 1 preceding and current row)=1 \
         union all (select * except(y) from a, b) order by 1 limit 5 offset 1",
        expect![[r#"
            WITH a AS (
              SELECT
                x,
                y
              FROM t
              WHERE x > 1 AND y IN (1, 2)
            ),
            b AS (
              ${body}
            )
            SELECT DISTINCT
              a.x,
              COUNT(*) AS N,
              SAFE.PARSE_DATE('%Y', Y) d,
              -a.y + 1 z
            FROM a
            LEFT OUTER JOIN ${ref('b')} b
              ON a.x = b.x
              AND (a.y = b.y OR a.y IS NULL)
            CROSS JOIN UNNEST([1, 2]) n
            JOIN c USING (x)
            GROUP BY 1, 2
            HAVING COUNT(*) > 1
            QUALIFY ROW_NUMBER() OVER (PARTITION BY x ORDER BY y DESC ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) = 1
            UNION ALL
            (
              SELECT * EXCEPT (y)
              FROM a, b
            )
            ORDER BY 1
            LIMIT 5 OFFSET 1"#]],
    );
}

#[test]
fn names_keep_their_case() {
    check(
        "select Date, t.Order, my_udf(day), ds.Lower(x), `lower`(x), cast(x as numeric), date '2020-01-01' as value, \
         date_add(d, interval 1 day), extract(week(monday) from d), a[safe_offset(0)], struct<a int64,b array<string>>(1,[]), \
         current_date, if (a, left (b,1), null) from my-all-project.Sap.Orders as offset",
        expect![[r#"
            SELECT
              Date,
              t.Order,
              my_udf(day),
              ds.Lower(x),
              `lower`(x),
              CAST(x AS NUMERIC),
              DATE '2020-01-01' AS value,
              DATE_ADD(d, INTERVAL 1 DAY),
              EXTRACT(WEEK(MONDAY) FROM d),
              a[SAFE_OFFSET(0)],
              STRUCT<a INT64, b ARRAY<STRING>>(1, []),
              CURRENT_DATE,
              IF(a, LEFT(b, 1), NULL)
            FROM my-all-project.Sap.Orders AS offset"#]],
    );
}

#[test]
fn long_expressions_break_by_their_structure() {
    let long = "a_rather_long_table_alias.with_a_long_column";
    check(
        &format!(
            "SELECT COALESCE({long}, IF({long} > 0 AND {long} < 10 AND {long} != 5, 1, 0)) AS a, \
             {long} * 2 + {long} * 3 - {long} AS b, CASE x WHEN 1 THEN 'a' WHEN 2 THEN 'b' END AS c, \
             CASE WHEN {long} = 1 AND {long} = 2 AND {long} = 3 THEN 1 ELSE 0 END AS d, \
             SUM(x) OVER (PARTITION BY {long}, {long} ORDER BY {long}) AS e, (SELECT MAX(x) FROM t) AS f \
             FROM t WHERE x IN ({}) AND EXISTS (SELECT 1 FROM u WHERE {long} = 1 AND {long} = 2) \
             GROUP BY {long}, {long}, {long}",
            (1000..1030).join(",")
        ),
        expect![[r#"
            SELECT
              COALESCE(
                a_rather_long_table_alias.with_a_long_column,
                IF(
                  a_rather_long_table_alias.with_a_long_column > 0
                    AND a_rather_long_table_alias.with_a_long_column < 10
                    AND a_rather_long_table_alias.with_a_long_column != 5,
                  1,
                  0
                )
              ) AS a,
              a_rather_long_table_alias.with_a_long_column * 2
                + a_rather_long_table_alias.with_a_long_column * 3
                - a_rather_long_table_alias.with_a_long_column AS b,
              CASE x
                WHEN 1 THEN 'a'
                WHEN 2 THEN 'b'
              END AS c,
              CASE
                WHEN a_rather_long_table_alias.with_a_long_column = 1
                  AND a_rather_long_table_alias.with_a_long_column = 2
                  AND a_rather_long_table_alias.with_a_long_column = 3
                  THEN 1
                ELSE 0
              END AS d,
              SUM(x) OVER (
                PARTITION BY a_rather_long_table_alias.with_a_long_column, a_rather_long_table_alias.with_a_long_column
                ORDER BY a_rather_long_table_alias.with_a_long_column
              ) AS e,
              (SELECT MAX(x) FROM t) AS f
            FROM t
            WHERE x IN (
              1000, 1001, 1002, 1003, 1004, 1005, 1006, 1007, 1008, 1009, 1010, 1011, 1012, 1013, 1014, 1015, 1016, 1017, 1018,
              1019, 1020, 1021, 1022, 1023, 1024, 1025, 1026, 1027, 1028, 1029
            )
              AND EXISTS (
                SELECT 1
                FROM u
                WHERE a_rather_long_table_alias.with_a_long_column = 1 AND a_rather_long_table_alias.with_a_long_column = 2
              )
            GROUP BY
              a_rather_long_table_alias.with_a_long_column,
              a_rather_long_table_alias.with_a_long_column,
              a_rather_long_table_alias.with_a_long_column"#]],
    );
}

#[test]
fn text_in_the_style_stays() {
    check_unchanged(
        "
WITH
  a AS (
    SELECT *
    FROM
      ${ref('t')} AS t
    WHERE
      x = 1
      AND (
        y = 2
        OR y = 3
      )
  ),

  b AS (
    ${body()}
  )

-- The result
SELECT
  IFNULL(
    a.recordstamp,
    TIMESTAMP('1900-01-01 00:00:00+00')
  ) AS stamp,  -- aligned
  CASE
    WHEN x THEN 1
    ELSE 0
  END AS flag,
  ${shift('a.amount', 'a_very_long_alias_of_the_table_of_currency_decimals')} AS amount_in_the_currency_of_the_document_wrbtr
  -- old,
FROM a
LEFT JOIN
  b
  ON a.x = b.x
  AND a.y = b.y
JOIN c
  USING (x)
WHERE x = 1
  AND y = 2
GROUP BY
  x,
  y
ORDER BY x, y",
    );
}

#[test]
fn holes_may_stand_for_clauses_and_members() {
    check_unchanged(
        "
${prelude()}
WITH a AS (
  SELECT
    1 AS x
),
${when(inc, 'b AS (SELECT 1),')}
c AS (
  SELECT
    x_${suffix},
    '${text}' AS t,
    ${when(inc, 'y,')}
    ${alias}.z
  FROM ${ref('t')} t
  ${kind} JOIN u
    ON t.x = u.x
    ${when(inc, 'AND t.y = u.y')}
  ${where([
  'a'
])}
  UNION ALL
  ${branch()}
)
${when(inc, 'SELECT 1', 'SELECT 2')}",
    );
    check(
        "select a from t join u on a = b ${where(x)} group by a order by a ${direction} limit ${n}",
        expect![[r#"
            SELECT
              a
            FROM t
            JOIN u
              ON a = b
            ${where(x)}
            GROUP BY a
            ORDER BY a ${direction}
            LIMIT ${n}"#]],
    );
}

#[test]
fn comments_stay_with_their_code() {
    check(
        "/* head */ select a -- first\n , b # second\n -- third\n , f(c, -- why\n d /* inline */, e\n -- last\n) \
         + -- plus\n 1 from t where a and -- about a\n b -- end",
        expect![[r#"
            /* head */ SELECT
              a, -- first
              b, # second
              -- third
              f(
                c, -- why
                d /* inline */,
                e
                -- last
              ) -- plus
                + 1
            FROM t
            WHERE a -- about a
              AND b -- end"#]],
    );
}

#[test]
fn a_line_that_a_directive_covers_is_neither_split_nor_joined() {
    check(
        "select a, b, -- keep\n c, d,\n -- keep\n e, f(\ng) from t",
        expect![[r#"
        SELECT a, b, -- keep
          c,
          d,
          -- keep
          e, f(
            g)
        FROM t"#]],
    );
}

#[test]
fn other_statements_keep_their_lines() {
    check(
        "declare x int64 default (select max(a) from t); begin\n  create temp table u as select a, b from t;\n  \
         merge ${self()} t\n  using u on t.a=u.a\n  when matched then\n    update set b=u.b;\nend",
        expect![[r#"
            DECLARE x INT64 DEFAULT (SELECT MAX(a) FROM t);
            BEGIN
              CREATE TEMP TABLE u AS
              SELECT
                a,
                b
              FROM t;
              MERGE ${self()} t
              USING u ON t.a = u.a
              WHEN MATCHED THEN
                UPDATE SET b = u.b;
            END"#]],
    );
}

#[test]
fn each_pipe_operator_gets_a_line() {
    check(
        "from t |> where a>1 |> left join u on t.a=u.a and t.b=u.b |> aggregate sum(b) as s group by a |> order by a,s",
        expect![[r#"
            FROM t
            |> WHERE a > 1
            |> LEFT JOIN u
              ON t.a = u.a
              AND t.b = u.b
            |> AGGREGATE SUM(b) AS s GROUP BY a
            |> ORDER BY a, s"#]],
    );
}

#[test]
fn only_whole_statements_are_formatted() {
    for text in ["", "a, b", "Sales by region", "FROM t", "${a} AND b", "-- SELECT"] {
        assert!(matches!(formatted(text), Err(Unformatted::NoStatement)), "{text}");
    }
    for text in ["SELECT a b c FROM t", "SELECT (a FROM t ${where()}", "SELECT 'a"] {
        assert!(matches!(formatted(text), Err(Unformatted::Invalid(_))), "{text}");
    }
}

#[test]
fn sql_is_the_same_only_up_to_layout_and_keyword_case() {
    assert!(is_same_sql("select lower(a) -- x\n, b from t", "SELECT\n  LOWER(a), -- x\n  b\nFROM t"));
    for other in ["SELECT A FROM t -- x", "SELECT a FROM t", "SELECT a -- x FROM t", "SELECT a FROM t, -- x"] {
        assert!(!is_same_sql("SELECT a FROM t -- x", other), "{other}");
    }
}

/// Random white space and comments between the tokens of each valid statement.
#[test]
fn any_layout_settles_and_keeps_every_token() {
    let rounds = std::env::var("CORTEX_FORMAT_ROUNDS").map_or(12, |rounds| rounds.parse().unwrap());
    let gaps =
        [" ", "  ", "\n", "\n\n\n", "\n    ", "\t", " -- a\n", "\n  # b\n", " /* c */ ", "\n/* d\n*/ ", " -- keep\n"];
    let (mut random, mut count, mut unsettled) = (fastrand::Rng::with_seed(1), 0, Vec::new());
    let corpus = include_str!("../syntax/corpus/valid.sql").lines().map(syntax::parse);
    for tree in corpus.filter(|tree| tree.errors.is_empty() && starts_statement(&tree.text, &tree.tokens)) {
        for round in 0..rounds {
            let (mut typed, mut done) = (String::new(), 0);
            for token in &tree.tokens {
                let is_free = usize::from(token.range.start()) > done || [",", ")"].contains(&&tree.text[token.range]);
                let variety = if round % 2 == 0 { 6 } else { gaps.len() };
                let gap = if random.usize(..4) == 0 { gaps[random.usize(..variety)] } else { " " };
                typed += if is_free { gap } else { "" };
                typed += &tree.text[token.range];
                done = token.range.end().into();
            }
            if round % 3 == 2 {
                let places = typed.match_indices([' ', '\n']).map(|(at, _)| at).collect_vec();
                typed.insert_str(
                    random.choice(places).unwrap_or(0),
                    ["\n${f()}\n", " ${a} ", "\n    ${f()}"][random.usize(..3)],
                );
            }
            // Some line breaks make the parser suspect a missing comma.
            let Ok(once) = formatted(&typed) else { continue };
            let visible =
                |text: &str| text.to_uppercase().chars().filter(|it| !it.is_whitespace()).sorted().collect_vec();
            assert_eq!(visible(&typed), visible(&once));
            assert!(typed.contains("${") || is_same_sql(&typed, &once), "{typed}\n-----\n{once}");
            let twice = formatted(&once).unwrap_or_else(|error| format!("{error:?}"));
            unsettled.extend((twice != once).then(|| format!("{typed}\n-----\n{once}\n-----\n{twice}\n=====\n")));
            assert!(!once.lines().any(|line| line.ends_with(' ') && !line.contains("${")), "{once}");
            count += 1;
        }
    }
    assert!(unsettled.is_empty(), "{}", unsettled.iter().sorted_by_key(|it| it.len()).take(6).join(""));
    assert!(count > rounds * 40, "{count}");
}

#[test]
fn sql_that_would_not_settle_behind_a_hole_is_left_alone() {
    let sql = "BEGIN ${x} FROM t AS a |> LEFT JOIN u USING (k) |> JOIN (6 JOIN w ON TRUE) ON TRUE |> WHERE a";
    assert!(matches!(formatted(sql), Err(Unformatted::Invalid(_))));
}

#[test]
fn words_that_would_be_read_as_one_are_not_joined() {
    assert!(matches!(formatted("SELECT 0xFF. 0XFF"), Err(Unformatted::Invalid(_))));
    assert!(formatted("SELECT t. a FROM t").unwrap().contains("t.a"));
}

#[test]
fn the_for_of_a_pivot_breaks_with_its_list() {
    check_unchanged("SELECT *\nFROM t\n  PIVOT (\n    MAX(a) AS a,\n    COUNT(*) AS n\n    FOR b IN (1, 2)\n  )");
    check_unchanged("SELECT *\nFROM t PIVOT (MAX(a) FOR b IN (1, 2))");
}

#[test]
fn statements_of_several_lines_settle_in_an_indented_block() {
    let sql = "\n  DELETE FROM t WHERE a = 1;\n  delete FROM t\n    WHERE a = 2";
    let source = Source { sql, typed: &|token| &sql[token], is_directive: |_| false, indentation: 2, line_break: "\n" };
    assert_eq!(format(&source).unwrap(), sql[1..].replace("delete", "DELETE"));
}
