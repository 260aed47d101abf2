/* A first look at change data capture,
   written as for SQL Server. */
USE [master]
GO
IF DB_ID(N'Mill') IS NOT NULL
BEGIN
    ALTER DATABASE [Mill] SET SINGLE_USER WITH ROLLBACK IMMEDIATE
    DROP DATABASE [Mill]
END
GO
CREATE DATABASE [Mill]
GO
ALTER DATABASE [Mill] SET ALLOW_SNAPSHOT_ISOLATION ON
GO
USE [Mill]
GO
EXEC sp_changedbowner 'sa'
GO
/****** Object:  Table [dbo].[Farms] ******/
SET ANSI_NULLS ON
GO
SET QUOTED_IDENTIFIER ON
GO
CREATE TABLE [dbo].[Farms](
	[FarmID] [int] IDENTITY(1,1) NOT FOR REPLICATION NOT NULL,
	[Name] [nvarchar](50) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
	[Guid] [uniqueidentifier] ROWGUIDCOL  NOT NULL,
 CONSTRAINT [PK_Farms] PRIMARY KEY CLUSTERED 
(
	[FarmID] ASC
)WITH (PAD_INDEX = OFF, STATISTICS_NORECOMPUTE = OFF, IGNORE_DUP_KEY = OFF, ALLOW_ROW_LOCKS = ON, ALLOW_PAGE_LOCKS = ON) ON [PRIMARY]
) ON [PRIMARY]
GO
CREATE TABLE [dbo].[Sacks](
	[SackID] [bigint] NOT NULL,
	[FarmID] [int] NOT NULL,
	[Weight] [decimal](9, 2) NULL,
	[Filled] [datetime2](7) NOT NULL,
	[Notes] [nvarchar](max) NULL,
PRIMARY KEY CLUSTERED ([SackID] ASC)
) ON [PRIMARY] TEXTIMAGE_ON [PRIMARY]
GO
SET ANSI_PADDING OFF
GO
ALTER TABLE [dbo].[Farms] ADD  CONSTRAINT [DF_Farms_Guid]  DEFAULT (newsequentialid()) FOR [Guid]
GO
ALTER TABLE [dbo].[Sacks] ADD  DEFAULT (sysutcdatetime()) FOR [Filled]
GO
ALTER TABLE [dbo].[Sacks]  WITH CHECK ADD  CONSTRAINT [FK_Sacks_Farms] FOREIGN KEY([FarmID])
REFERENCES [dbo].[Farms] ([FarmID])
GO
ALTER TABLE [dbo].[Sacks] CHECK CONSTRAINT [FK_Sacks_Farms]
GO
ALTER TABLE [dbo].[Sacks]  WITH CHECK ADD  CONSTRAINT [CK_Sacks_Weight] CHECK  (([Weight]>(0)))
GO
ALTER TABLE [dbo].[Sacks] CHECK CONSTRAINT [CK_Sacks_Weight]
GO /* the tables are ready */
sys.sp_cdc_enable_db
GO
[Mill].[sys].[sp_cdc_enable_table] @source_schema = N'dbo', @source_name = N'Sacks',
    @role_name = NULL, @supports_net_changes = 1
GO
EXECUTE sp_cdc_stop_job N'capture'

SET NOCOUNT ON
DECLARE @i AS int = 0, @farm int
BEGIN TRAN
INSERT Farms (Name) VALUES (N'Mühlenhof')
SELECT @farm = FarmID FROM Mill..Farms WITH (NOLOCK) WHERE Name = N'MÜHLENHOF'
WHILE @i < 3
BEGIN
    SET @i += 1
    INSERT INTO dbo.Sacks (SackID, FarmID, Weight) VALUES (@i, @farm, @i * 12.5) -- GO on
END
COMMIT
UPDATE Sacks SET Notes = N'größer' WHERE SackID = 3
DELETE Sacks WHERE SackID = 1
GO

EXEC sys.sp_cdc_start_job
WHILE (SELECT COUNT(*) FROM cdc.dbo_Sacks_CT) < 6
    WAITFOR DELAY '00:00:00.020'

DECLARE @from binary(10), @to binary(10)
SET @from = sys.fn_cdc_get_min_lsn('dbo_Sacks')
SELECT @to = sys.fn_cdc_map_time_to_lsn('largest less than or equal', DATEADD(day, 1, GETDATE()))
IF @to IS NULL
BEGIN
    RAISERROR('nothing has been captured', 16, 1)
    RETURN
END
SELECT TOP 5 SackID AS 'Sack', 'Size' = IIF(Weight > 30, 'large', 'small'), ISNULL(Notes, '-') + '!' 'Notes'
FROM cdc.fn_cdc_get_net_changes_dbo_Sacks(@from, @to, N'all') ORDER BY SackID
SELECT DB_NAME(), OBJECT_NAME(source_object_id), LEN(CONVERT(varchar(22), start_lsn, 1)) FROM cdc.change_tables
RAISERROR('%d sacks were filled', 0, 1, 3) WITH NOWAIT
RETURN
SELECT 'not reached'
GO
PRINT 'done in ' + CAST(YEAR('2025-01-31') AS varchar(4))
