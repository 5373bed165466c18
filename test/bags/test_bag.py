import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from bag_files import STORE, rows_of, typestore, write_bag
from robot_messages import lowstate_stream, standard_stream, wiggle
from rosbags import rosbag1
from rosbags.typesys import Stores

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.recording import read_recording
from g1_inertial_encoder.core.errors import InputError

MOTION = wiggle(4)
ROWS = rows_of(lowstate_stream(MOTION))
PAYLOADS = [row[2] for row in ROWS]
both_storages = pytest.mark.parametrize("storage", ["mcap", "sqlite3"])


def contents(path):
    with Bag(path) as bag:
        return [data for topic, _, data in bag.messages(bag.topics) if topic == "/lowstate"], bag.warnings


def storage_file(folder):
    return next(file for file in folder.iterdir() if file.name != "metadata.yaml")


def test_the_tests_messages_are_what_a_general_decoder_expects():
    now = MOTION[0]
    state, imu, joints = (
        STORE.deserialize_cdr(row[2], row[1]) for row in ROWS[:1] + rows_of(standard_stream(MOTION[:1]))
    )
    assert (state.tick, state.mode_machine, state.motor_state[28].q) == (812_000, 5, np.float32(now.joints[28]))
    assert state.imu_state.quaternion[0] == np.float32(now.orientation[3]) == np.float32(imu.orientation.w)
    assert state.imu_state.accelerometer[2] == np.float32(now.accel[2]) == np.float32(imu.linear_acceleration.z)
    assert state.motor_state[28].tau_est == np.float32(now.torque[28]) == np.float32(joints.effort[28])
    assert (imu.angular_velocity.y, joints.position[28]) == (now.gyro[1], now.joints[28])


@pytest.mark.parametrize(
    "storage, compression",
    [
        ("mcap", None),
        ("mcap", "storage"),
        ("mcap", "file"),
        ("sqlite3", None),
        ("sqlite3", "file"),
        ("sqlite3", "message"),
    ],
)
def test_a_folder_and_its_one_file_read_alike(tmp_path, storage, compression):
    folder = write_bag(tmp_path / "my walk é", ROWS, storage, compression)
    assert contents(folder) == contents(storage_file(folder)) == contents(folder / "metadata.yaml") == (PAYLOADS, [])


@both_storages
def test_the_parts_of_a_split_bag_are_read_in_numeric_order(tmp_path, storage):
    (tmp_path / "split").mkdir()
    for part in range(11):
        file = storage_file(write_bag(tmp_path / f"part{part}", ROWS[part * 10 : part * 10 + 10], storage))
        file.rename(tmp_path / "split" / f"walk_2026_{part}{file.suffix}")
    assert contents(tmp_path / "split") == (PAYLOADS[:110], [])


@pytest.mark.parametrize(
    "storage, compression", [("mcap", None), ("mcap", "storage"), ("mcap", "file"), ("sqlite3", None)]
)
@pytest.mark.parametrize("zeros", [0, 5000])
def test_a_bag_cut_short_gives_what_is_left_and_says_so(tmp_path, storage, compression, zeros):
    rows = [row for each in ROWS for row in (each, ("/other", *each[1:3], each[3] - 1e-3))]
    folder = write_bag(tmp_path / "bag", rows, storage, compression, ordered=False)
    (folder / "metadata.yaml").unlink()
    file = storage_file(folder)
    damaged = file.read_bytes()[: file.stat().st_size * 7 // 10] + bytes(zeros)
    file.write_bytes(damaged)
    payloads, warnings = contents(folder)
    assert len(payloads) > 400 and payloads[:-1] == PAYLOADS[: len(payloads) - 1]
    assert "cut short" in warnings[0] and file.read_bytes() == damaged


def test_topics_written_one_after_the_other_are_read_in_order_of_time(tmp_path):
    rows = ROWS + [("/other", *row[1:3], row[3] + 1e-3) for row in ROWS]
    with Bag(write_bag(tmp_path / "bag", rows, ordered=False)) as bag:
        assert [topic for topic, _, _ in bag.messages(bag.topics)] == ["/lowstate", "/other"] * len(ROWS)


@pytest.mark.parametrize("storage, compression", [("mcap", None), ("mcap", "storage"), ("sqlite3", None)])
@pytest.mark.parametrize("place", [0.3, 0.5, 0.62])
@pytest.mark.parametrize("filling", [b"\0", b"\xa7"])
def test_damage_in_the_middle_costs_only_that_part(tmp_path, storage, compression, place, filling):
    file = storage_file(write_bag(tmp_path / "bag", ROWS, storage, compression))
    data = bytearray(file.read_bytes())
    start = int(place * len(data))
    data[start : start + 20_000] = filling * 20_000
    file.write_bytes(data)
    payloads, warnings = contents(file)
    assert len(set(payloads) & set(PAYLOADS)) > 0.45 * len(ROWS) and "damaged" in warnings[0]
    assert payloads[:100] == PAYLOADS[:100] and payloads[-10:] == PAYLOADS[-10:]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"use_chunking": False},
        {"use_statistics": False, "index_types": "CHUNK"},
        {"repeat_channels": False, "repeat_schemas": False},
        {"use_summary_offsets": False, "index_types": "NONE", "compression": "LZ4"},
    ],
)
def test_whatever_the_formats_own_library_writes_is_read(tmp_path, options):
    mcap = pytest.importorskip("mcap.writer")
    kinds = {"index_types": mcap.IndexType, "compression": mcap.CompressionType}
    with (tmp_path / "a.mcap").open("wb") as file:
        writer = mcap.Writer(
            file, **{name: kinds[name][value] if name in kinds else value for name, value in options.items()}
        )
        writer.start(profile="")
        file.write(b"\x80" + (3).to_bytes(8, "little") + b"own")  # a private record
        ours = writer.register_channel("/lowstate", "cdr", writer.register_schema(ROWS[0][1], "unknown", b""))
        other = writer.register_channel("/foxglove", "protobuf", writer.register_schema("a.B", "protobuf", b"\n"))
        bare = writer.register_channel("/notes", "json", 0)
        for _, _, data, arrival in ROWS:
            for channel, payload in ((ours, data), (other, b"\x08"), (bare, b"{}")):
                writer.add_message(channel, round(arrival * 1e9), payload, 0)
        writer.finish()
    assert contents(tmp_path / "a.mcap") == (PAYLOADS, [])


def test_an_sqlite_bag_with_definitions_of_an_unknown_encoding_is_whole(tmp_path):
    file = storage_file(write_bag(tmp_path / "bag", ROWS, "sqlite3"))
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE message_definitions SET encoding = 'unknown', encoded_message_definition = ''")
    assert contents(file) == (PAYLOADS, [])


def test_messages_still_in_sqlites_log_are_read(tmp_path):
    file = storage_file(write_bag(tmp_path / "open", ROWS[:100], "sqlite3"))
    with closing(sqlite3.connect(file, isolation_level=None)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute("INSERT INTO messages VALUES (101, 1, ?, ?)", (round(ROWS[100][3] * 1e9), PAYLOADS[100]))
        shutil.copytree(file.parent, tmp_path / "crashed")
    assert contents(tmp_path / "crashed")[0] == PAYLOADS[:101]


def test_a_foxy_bag_without_definitions_is_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "foxy_0.db3")) as database, database:
        database.execute(
            "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format, offered_qos_profiles)"
        )
        database.execute("CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data)")
        database.execute("INSERT INTO topics VALUES (1, ?, ?, 'cdr', ''), (2, '/x', 'a/msg/B', 'cdr', '')", ROWS[0][:2])
        database.executemany("INSERT INTO messages VALUES (NULL, 1, ?, ?)", [(int(r[3] * 1e9), r[2]) for r in ROWS])
    assert len(read_recording(tmp_path).samples) == len(MOTION)


@pytest.mark.parametrize("stream_of", [lowstate_stream, standard_stream])
def test_a_ros_1_bag_gives_the_same_samples(tmp_path, stream_of):
    rows, noetic = rows_of(stream_of(MOTION[:300])), typestore(Stores.ROS1_NOETIC)
    with rosbag1.Writer(tmp_path / "old.bag") as writer:
        kinds = dict(row[:2] for row in rows)
        connections = {topic: writer.add_connection(topic, kind, typestore=noetic) for topic, kind in kinds.items()}
        for topic, kind, data, arrival in rows:
            writer.write(connections[topic], round(arrival * 1e9), STORE.cdr_to_ros1(data, kind))
    old, new = (read_recording(path).samples for path in (tmp_path / "old.bag", write_bag(tmp_path / "new", rows)))
    np.testing.assert_array_equal(np.c_[old.stamp, old.gyro, old.joints], np.c_[new.stamp, new.gyro, new.joints])


@pytest.mark.parametrize("name", ["x.mcap", "x.db3", "x.bag", "x.db3.zstd", "x.csv"])
@pytest.mark.parametrize("content", [b"", b"\x89MCAP0\r\n", b"\xff not a bag" * 50])
def test_a_file_that_is_no_bag_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        Bag(tmp_path / name)


def test_a_folder_of_bags_is_refused_with_their_names(tmp_path):
    for name in ("monday", "tuesday"):
        file = storage_file(write_bag(tmp_path / name, ROWS[:10]))
    with pytest.raises(InputError, match="name a bag in it, such as .*monday"):
        Bag(tmp_path)
    file.rename(tmp_path / "monday" / file.name)
    with pytest.raises(InputError, match=r"several bags \(monday, tuesday\)"):
        Bag(tmp_path / "monday")
