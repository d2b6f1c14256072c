"""The part of the experiment that is the same for every schedule."""

EXPERIMENT = '''\
"""A schedule exported by ionc. Your lab's own steps go in ionc_lab.py, beside this file."""

import base64
import csv
import io
import zlib

import numpy as np
from artiq.coredevice.exceptions import RTIOUnderflow
from artiq.coredevice.rtio import rtio_output
from artiq.experiment import EnvExperiment, NumberValue, at_mu, delay_mu, kernel, now_mu
from ionc_lab import Lab
from numpy import int64

NAME = $name
CHECKSUM = $checksum
SHOTS = $shots
IONS = $ions
ACCEPT = $accept
WEIGHTS = $weights
OUTPUTS = $outputs
PHASERS = $phasers
CARDS = $cards
CHIPS = $chips
ROLES = $roles
END_MU = $end_ns
FRAME_MU = 320
PERIOD_MU = $period_ns
QUEUEING_MU = 200000
MAX_SHOTS = 200000


def require(condition, message):
    if not condition:
        raise ValueError(message)


class IoncSchedule(EnvExperiment):
    """Play an ionc schedule"""

    kernel_invariants = {"times", "ports", "words", "slots", "options", "draws", "shots"}

    def build(self):
        for name in ["core", "core_dma"] + PHASERS + CARDS + CHIPS:
            self.setattr_device(name)
        self.lab = Lab(self)
        shots = self.get_argument("shots", NumberValue(SHOTS, step=1, precision=0, min=1))
        if shots is None:  # The master is only listing experiments.
            return
        require(
            1 <= shots <= MAX_SHOTS,
            "A run holds 1 to %d shots. Set shots, and run again: the rows add up." % MAX_SHOTS,
        )
        self.shots = int(shots)
        self.check_lab()
        self.attenuations = [float(self.lab.attenuation_db[name]) for name in OUTPUTS] + [0.0]
        self.load_events()
        self.draw_slots()
        self.targets, self.skews = [0] * (len(ROLES) + 1), [0] * (len(ROLES) + 1)
        self.ion_count = len(IONS)
        self.counts = [0] * (self.shots * len(IONS))
        self.frame_mu, self.done, self.underflow = int64(0), 0, False

    def check_lab(self):
        lab = self.lab
        for name in OUTPUTS:
            require(name in lab.attenuation_db, "Give attenuation_db[%r] in ionc_lab.py." % name)
        for ion in ACCEPT:
            require(ion in lab.bright_from, "Give bright_from[%r] in ionc_lab.py." % ion)
        require(
            not PHASERS or (lab.duc_lead_ns is not None and 0 <= lab.duc_lead_ns <= 4000),
            "Measure duc_lead_ns, between 0 and 4000, and give it in ionc_lab.py.",
        )
        require(
            self.core.ref_period == 1e-9 and self.core.ref_multiplier == 8,
            "The core device must have a 1 ns machine unit and a 125 MHz RTIO clock.",
        )
        for name in PHASERS:
            board = getattr(self, name)
            require(board.gw_rev == 1, name + " must have the base gateware.")
            require(not board.tune_fifo_offset, name + ": fix fifo_offset, for a steady latency.")
        for name in CHIPS:
            require(getattr(self, name).sysclk == 1e9, name + " must run at 1 GHz.")

    def load_events(self):
        table = np.frombuffer(zlib.decompress(base64.b64decode(EVENTS)), "<i4").reshape(5, -1)
        times, ports, words, slots, options = table.astype(np.int64)
        for port, role in enumerate(ROLES):
            if role in ("phase_high", "phase_low"):
                # These hold the upconverter's frequency word, which it adds every 2 ns.
                turns = -words[ports == port] / 2**32 * self.lab.duc_lead_ns / 2
                phases = np.rint(turns * 2**16).astype(np.int64)
                words[ports == port] = (phases >> 8 if role == "phase_high" else phases) & 0xFF
        self.event_count = len(times)
        # A kernel cannot hold an empty list.
        self.times, self.ports, self.words, self.slots, self.options = (
            np.append(column, 0).astype(np.int32)
            for column in (times, ports, words, slots, options)
        )

    def draw_slots(self):
        """One row for each shot. Column 0 stands for the pulses of every shot."""
        generator = np.random.default_rng()
        self.width = 1 + len(WEIGHTS)
        draws = np.zeros((self.shots, self.width), np.int32)
        for slot, weights in enumerate(WEIGHTS):
            chances = np.divide(weights, sum(weights))
            draws[:, 1 + slot] = generator.choice(len(weights), self.shots, p=chances)
        self.draws = draws.ravel()

    @kernel
    def run(self):
        self.core.reset()
        self.start_boards()
        self.find_ports()
        self.silence()
        self.rest()
        self.lab.set_up()
        try:
            for shot in range(self.shots):
                if shot == 0 or self.width > 1:
                    self.record(shot)
                self.play(shot)
                self.done = shot + 1
        except RTIOUnderflow:
            self.underflow = True
            self.core.reset()
        finally:
            self.silence()
            self.core.wait_until_mu(now_mu())

    @kernel
    def record(self, shot):
        row = shot * self.width
        with self.core_dma.record("ionc"):
            for event in range(self.event_count):
                if self.draws[row + self.slots[event]] == self.options[event]:
                    port = self.ports[event]
                    at_mu(int64(self.times[event] + self.skews[port]))
                    rtio_output(self.targets[port], self.words[event])
            at_mu(int64(END_MU))

    @kernel
    def play(self, shot):
        trace = self.core_dma.get_handle("ionc")
        counts = [-1 for _ in range(self.ion_count)]
        self.core.break_realtime()
        self.lab.wait_for_line()
        self.lab.cool()
        self.lab.pump()
        delay_mu(QUEUEING_MU)
        delay_mu(PERIOD_MU - (now_mu() - self.frame_mu) % PERIOD_MU)
        self.core_dma.playback_handle(trace)
        self.lab.detect(counts)
        for ion in range(self.ion_count):
            if counts[ion] < 0:
                raise ValueError("detect() in ionc_lab.py must give a count for every ion.")
            self.counts[shot * self.ion_count + ion] = counts[ion]

    @kernel
    def rest(self):
        self.core.break_realtime()
        delay_mu(1000000)

    @kernel
    def check_frame(self, frame_mu):
        if (frame_mu - self.frame_mu) % FRAME_MU != 0:
            raise ValueError("The Phasers' frames are not aligned. Put them on one core device.")

    @kernel
    def check_sync(self, seed):
        if seed < 0:
            raise ValueError("An AD9910 is not synchronised. Give sync_delay_seed in device_db.")

    @kernel
    def start_boards(self):
$start

    @kernel
    def find_ports(self):
$ports

    @kernel
    def silence(self):
        self.rest()
$silence

    def analyze(self):
        counts = np.reshape(self.counts, (self.shots, len(IONS)))[: self.done]
        kept = np.ones(self.done, bool)
        for ion, outcome in ACCEPT.items():
            bright = counts[:, IONS.index(ion)] >= self.lab.bright_from[ion]
            kept &= bright == (outcome == "bright")
        row = {"schedule": NAME, "shots": int(self.done), "accepted": int(kept.sum())}
        row["checksum"] = CHECKSUM
        text = io.StringIO()
        csv.writer(text, lineterminator="\\n").writerows([row.keys(), row.values()])
        draws = self.draws.reshape(self.shots, self.width)[: self.done, 1:]
        for key, value in dict(row, counts=counts, draws=draws, csv=text.getvalue()).items():
            self.set_dataset("ionc." + key, value)
        if self.done:
            with open(self.lab.counts_file, "a", encoding="utf-8", newline="") as file:
                file.write(text.getvalue().partition("\\n")[2] if file.tell() else text.getvalue())
        require(
            not self.underflow,
            "RTIO underflow after %d whole shots, which are saved. Give the hooks more slack, "
            "or raise min_gap in the calibration." % self.done,
        )


# Five rows of 32-bit integers: time, port, word, slot and alternative.
EVENTS = """
$events"""
'''
