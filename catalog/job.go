package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// JobType is what a job does.
type JobType string

// The types of job. A database has at most one of each.
const (
	CaptureJob JobType = "capture"
	CleanupJob JobType = "cleanup"
)

// JobSettings holds the settings of both types of job. Those of the other type are zero.
type JobSettings struct {
	MaxTrans   int64 `json:"maxtrans,omitzero"`
	MaxScans   int64 `json:"maxscans,omitzero"`
	Continuous bool  `json:"continuous,omitzero"`
	// PollingInterval is in seconds, and Retention in minutes.
	PollingInterval int64 `json:"pollinginterval,omitzero"`
	Retention       int64 `json:"retention,omitzero"`
	Threshold       int64 `json:"threshold,omitzero"`
}

// DefaultSettings returns what a job has unless told otherwise.
func DefaultSettings(t JobType) JobSettings {
	if t == CaptureJob {
		return JobSettings{MaxTrans: 500, MaxScans: 10, Continuous: true, PollingInterval: 5}
	}
	return JobSettings{Retention: 4320, Threshold: 5000}
}

// Job is a database's capture or cleanup job.
type Job struct {
	ID       uuid.UUID   `json:"id"`
	Database uuid.UUID   `json:"database"`
	Type     JobType     `json:"type"`
	Name     string      `json:"name"`
	Settings JobSettings `json:"settings"`
	// Started jobs resume when the server does.
	Started bool `json:"started,omitzero"`
	// Shelved is set on a capture job while a subscription drives the reader. It then counts as dropped.
	Shelved bool `json:"shelved,omitzero"`
}

func (j Job) key() string { return j.ID.String() }

// JobsOf returns a database's jobs, the capture job first.
func (s *State) JobsOf(database uuid.UUID) []Job {
	found := s.Jobs.Where(func(j Job) bool { return j.Database == database && !j.Shelved })
	slices.SortFunc(found, func(a, b Job) int { return cmp.Compare(a.Type, b.Type) })
	return found
}

// Job finds a database's job of one type.
func (s *State) Job(database uuid.UUID, t JobType) (Job, bool) {
	return s.Jobs.find(func(j Job) bool { return j.Database == database && j.Type == t && !j.Shelved })
}

// AddJob adds a job, named after its database. A name that is taken gets a unique ending.
func (s *State) AddJob(d Datastore, t JobType, settings JobSettings, started bool) Job {
	j := Job{ID: uuid.New(), Database: d.ID, Type: t, Name: "cdc." + d.Name + "_" + string(t), Settings: settings, Started: started}
	if s.Jobs.Has(func(other Job) bool { return fold(other.Name) == fold(j.Name) }) {
		j.Name += "." + strings.ToUpper(uuid.NewString())
	}
	s.Jobs.Put(j)
	return j
}

// AddDefaultJobs gives a database the jobs that it lacks, as when its first table is enabled.
func (s *State) AddDefaultJobs(d Datastore) (added []Job) {
	for _, t := range []JobType{CaptureJob, CleanupJob} {
		if !s.Jobs.Has(func(j Job) bool { return j.Database == d.ID && j.Type == t }) {
			s.AddJob(d, t, DefaultSettings(t), true)
			s.shelveCaptureJob(d.ID)
			if j, ok := s.Job(d.ID, t); ok {
				added = append(added, j)
			}
		}
	}
	return added
}

// DropJobs removes all of a database's jobs.
func (s *State) DropJobs(database uuid.UUID) {
	s.Jobs.deleteWhere(func(j Job) bool { return j.Database == database })
}

// shelveCaptureJob puts a capture job away while its database has a subscription, and brings it back after.
func (s *State) shelveCaptureJob(database uuid.UUID) {
	published := len(s.SubscriptionsFrom(database)) > 0
	for _, j := range s.Jobs.Where(func(j Job) bool { return j.Database == database && j.Type == CaptureJob && j.Shelved != published }) {
		j.Shelved = published
		s.Jobs.Put(j)
	}
}
