SELECT date '2025-01-31' + 1, date '2025-03-01' - date '2024-03-01', date '2025-01-31' + interval '1 month', date '2025-01-31' + time '10:00', 7 + date '2025-01-01'
SELECT timestamp '2024-02-29 12:00' + interval '1 year', timestamp '2025-03-31' - interval '1 month 1 day 1 second', timestamp '2025-01-02 01:00' - timestamp '2025-01-31'
SELECT interval '1 year 2 months 3 days 04:05:06.7', interval '-1 day +2 hours', interval '90 minutes', interval '1.5 days', interval '1.5 months', interval '2 weeks ago', interval '0'
SELECT interval 'P1Y2M3DT4H', interval '1-2', interval '3 4:05:06', interval '5' day + interval '90' minute, interval '100 ms', interval '1 hr 2 min 3 sec', '1d'::interval
SELECT interval '1 day' * 1.5, interval '1 month' / 7, 2 * interval '1 hour', -interval '1 day 1 hour', interval '1 day' = interval '24 hours', interval '1 month' > interval '29 days'
SELECT justify_hours(interval '50 hours'), justify_days(interval '65 days'), justify_interval(interval '1 month -1 hour'), make_interval(days => 2, secs => 1.5)
SELECT time '23:00' + interval '2 hours', time '10:00' - time '12:30', time '04:05 PM', at, at + interval '1 second' FROM extras
SELECT id, seen - paid, seen::date, seen::time, paid::date, born::timestamptz, seen > born, paid = seen, age(seen, born) FROM people
SELECT id, date_trunc('hour', seen), date_trunc('week', seen), date_trunc('quarter', paid), date_trunc('month', born), date_trunc('milliseconds', seen), date_trunc('decade', seen) FROM people
SELECT id, date_trunc('day', paid, 'America/New_York'), date_trunc('hour', seen - paid) FROM people
SELECT id, extract(year from seen), extract(month from born), extract(dow from seen), extract(isodow from seen), extract(doy from born), extract(week from born), extract(isoyear from born) FROM people
SELECT id, extract(epoch from seen), extract(epoch from paid), extract(epoch from born), extract(second from seen), extract(milliseconds from seen), extract(quarter from paid), extract(century from born) FROM people
SELECT id, date_part('hour', seen), date_part('epoch', seen - paid), extract(day from seen - paid), extract(epoch from age(seen, born)), extract(timezone from paid) FROM people
SELECT id, seen AT TIME ZONE 'Europe/Oslo', paid AT TIME ZONE 'Europe/Oslo', paid AT TIME ZONE 'UTC', paid AT TIME ZONE 'Asia/Kolkata' AT TIME ZONE 'UTC', timezone('America/Los_Angeles', paid) FROM people
SELECT timestamp '2025-03-30 02:30' AT TIME ZONE 'Europe/Oslo', timestamp '2024-10-27 02:30' AT TIME ZONE 'Europe/Oslo', timestamp '2025-01-01' AT TIME ZONE '+02', timestamp '2025-07-01' AT TIME ZONE 'EST', timestamp '2025-01-01' AT TIME ZONE interval '2 hours'
SELECT id, to_char(seen, 'YYYY-MM-DD HH24:MI:SS.MS'), to_char(seen, 'FMDay, FMDD Month YYYY'), to_char(born, 'Dy MON yy "Q"Q'), to_char(paid, 'HH12:MI am TZ OF'), to_char(seen, 'IYYY-IW-ID DDD D US') FROM people
SELECT to_char(interval '26 hours 3 minutes', 'HH24:MI'), to_char(date '2025-01-02', 'DDth'), to_char(timestamp '2025-01-02', 'YYYYMMDD"T"WW')
SELECT to_date('31/01/2025', 'DD/MM/YYYY'), to_timestamp('2025-01-31 13:05', 'YYYY-MM-DD HH24:MI'), to_timestamp(1700000000.5), to_timestamp('2025-01-31 01:02:03.000004', 'YYYY-MM-DD HH24:MI:SS.US')
SELECT make_date(2024, 2, 29), make_time(1, 2, 3.5), make_timestamp(2025, 1, 2, 3, 4, 5), make_timestamptz(2025, 1, 2, 3, 4, 5), date('2025-01-31 10:00'::timestamp)
SELECT make_date(-44, 3, 15), make_date(-1, 2, 29), make_timestamp(-1, 1, 1, 0, 0, 0), to_date('03-15', 'MM-DD')
SELECT '2025-01-31T10:00:00Z'::timestamptz, '2025-01-31 10:00+0530'::timestamptz, '2025-01-31 10:00 Europe/Oslo'::timestamptz, '20250131'::date, '2025-01-31 10:00+02'::timestamp, '2025-1-2'::date, 'January 8, 1999'::date
SELECT 'infinity'::timestamp > '9999-01-01', '-infinity'::date, isfinite('infinity'::date), 'epoch'::timestamp, '2025-01-31 24:00'::timestamp, '0044-03-15 BC'::date, '2025-01-01 00:00:00.5555'::timestamp(2)
SELECT date_bin('15 minutes', placed, '2001-01-01'), count(*) FROM orders GROUP BY 1
SELECT date_trunc('hour', placed) AS hour, count(*), sum(price) FROM orders GROUP BY date_trunc('hour', placed) ORDER BY hour
SELECT id FROM orders WHERE placed >= '2025-01-31' AND placed < date '2025-01-31' + 1
SELECT id FROM people WHERE paid BETWEEN '2025-03-30 01:00+01' AND timestamp '2025-03-30 01:00' OR born = timestamp '1990-02-28 00:00:01'
SELECT min(seen), max(paid), max(born) - min(born), sum(seen - paid), avg(seen - paid), max(seen - paid) FROM people
SELECT generate_series(timestamp '2025-01-31', '2025-04-30', '1 month')
SELECT d::date FROM generate_series(date '2025-01-30', date '2025-02-02', interval '1 day') d
SELECT now() = current_timestamp, current_date = now()::date, localtimestamp = now()::timestamp, now() - interval '1 day' < now(), statement_timestamp() >= now()
